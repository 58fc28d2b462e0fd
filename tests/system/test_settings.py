import pytest

from tray_app.system import settings


def write(tray, text, encoding="utf-8"):
    tray.data.mkdir(exist_ok=True)
    (tray.data / "settings.toml").write_bytes(text.encode(encoding))
    return tray.data / "settings.toml"


def test_a_change_keeps_the_users_comments_and_spelling(bare_tray):
    path = write(bare_tray, '\ufeff# mine\r\n[Icon]\r\nMode = "TPS"  # for now\r\n')
    assert bare_tray("config", "get", "icon.mode")["value"] == "tps"
    bare_tray("config", "set", "icon.mode", "cost")
    assert path.read_text("utf-8") == '# mine\n[Icon]\nMode = "cost"  # for now\n'


def test_a_bad_value_is_named_and_the_others_still_apply(bare_tray):
    path = write(bare_tray, "[collector]\npoll_ms = 5\n[icon]\nmode = 'cost'\nmod = 1\n")
    before = path.read_bytes()
    status, out, err = bare_tray.run("config", "get", "icon.mode")
    assert (status, out) == (0, "cost\n")
    assert "collector.poll_ms cannot be 5; it must be a whole number from 200 to 600000" in err
    assert "no setting icon.mod" in err
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [('[hermes]\ncommand = "C:\\Users\\x"', "utf-8", "line 2"), ("[icon]", "utf-16", "UTF-8")],
)
def test_an_unreadable_file_is_never_overwritten(bare_tray, text, encoding, cause):
    path = write(bare_tray, text, encoding)
    status, _, err = bare_tray.run("config", "set", "icon.mode", "cost")
    assert (status, cause in err, path.read_bytes()) == (1, True, text.encode(encoding))
    assert bare_tray.run("report").status == 0


def test_a_running_app_keeps_its_last_good_value(bare_tray):
    workspace = bare_tray.workspace()
    for text in ("[icon]\nmode = 'cost'", "[icon]\nmode = 'costly'", "[icon"):
        write(bare_tray, text)
        assert workspace.settings[settings.ICON_MODE] == "cost"


@pytest.mark.parametrize("setting", settings.ALL, ids=lambda setting: setting.key)
def test_each_default_is_an_allowed_value(setting):
    assert setting.checked(setting.default) == setting.default
