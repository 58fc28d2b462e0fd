import py_compile

import pytest

from tray_app.ledger.code_stamp import code_stamp


@pytest.mark.parametrize("has_source", [True, False], ids=["installed", "frozen"])
def test_the_stamp_follows_the_code_of_every_module(tmp_path, has_source):
    def stamp(copy, limit):
        modules = {"__init__": "", "inner/__init__": "", "inner/rules": f"LIMIT = {limit}"}
        for name, code in modules.items():
            source = tmp_path / copy / f"{name}.py"
            source.parent.mkdir(parents=True, exist_ok=True)
            source.write_text(code)
            if not has_source:
                py_compile.compile(source, source.with_suffix(".pyc"), name)
                source.unlink()
        return code_stamp("app", tmp_path / copy)

    assert stamp("first", limit=1) == stamp("same", limit=1) != stamp("changed", limit=2)
