import pytest
import yaml

from tray_app.hermes.config_file import with_plugins

PLUGINS = {"enabled": ["other", "hermes-tray"]}
TEXTS = [
    "",
    "# only a comment\n",
    "model:\n  default: x  # mine",
    "\ufeffmodel: 模型\r\nplugins:\r\n  enabled:\r\n    - other\r\n\r\n# kept\r\nlast: ${KEY}\r\n",
    "plugins:\nlast: 1\n",
    "plugins: {enabled: [other]}\n# kept\n",
    '{\n "model": {"default": "x"},\n "plugins": {"enabled": []}\n}',
    '{"model": 1}',
]


@pytest.mark.parametrize("text", TEXTS)
def test_only_the_plugins_section_changes(text):
    edited = with_plugins(text, PLUGINS)
    assert yaml.safe_load(edited) == {**(yaml.safe_load(text) or {}), "plugins": PLUGINS}
    assert [line for line in text.splitlines() if "#" in line] == [
        line for line in edited.splitlines() if "#" in line
    ]
    assert edited.count("\r\n") in (0, edited.count("\n"))
