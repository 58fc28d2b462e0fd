import json
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tray_app.domain.errors import TrayError
from tray_app.hermes.config_file import parse, with_bridge, without_bridge

PATH = Path("config.yaml")
SECTION = "plugins:\n  enabled:\n    - hermes-tray\n"
EDITS = {
    "": SECTION,
    "# only a comment\n": "# only a comment\n" + SECTION,
    "a: x  # mine": "a: x  # mine\n" + SECTION.rstrip(),
    "a: |\n  text": SECTION + "a: |\n  text",
    "---\na: 1\n...\n": f"---\n{SECTION}a: 1\n...\n",
    "  a: 1\n": "  a: 1\n  plugins:\n    enabled:\n      - hermes-tray\n",
    "plugins:  # none\nz: 1\n": "plugins:  # none\n  enabled:\n    - hermes-tray\nz: 1\n",
    "plugins: null\n": "plugins: {enabled: [hermes-tray]}\n",
    "plugins: {}\n": "plugins: {enabled: [hermes-tray]}\n",
    "plugins:\n  enabled:\nz: 1\n": SECTION + "z: 1\n",
    "plugins:\n  enabled: []\n": "plugins:\n  enabled: [hermes-tray]\n",
    "plugins: {enabled: [a, ]}\n": "plugins: {enabled: [a, hermes-tray, ]}\n",
    "plugins:\n enabled:\n -   a # x\n # - b\n": (
        "plugins:\n enabled:\n -   a # x\n -   hermes-tray\n # - b\n"
    ),
    "plugins:\n  disabled: [hermes-tray, a]\n": SECTION + "  disabled: [a]\n",
    "plugins:\n  enabled: [hermes-tray]\n  disabled:\n  - hermes-tray\n": (
        "plugins:\n  enabled: [hermes-tray]\n  disabled:\n    []\n"
    ),
    "l: &l [a]\nplugins:\n  enabled: *l\n": "l: &l [a]\nplugins:\n  enabled: [a, hermes-tray]\n",
    "plugins:\n  enabled: &l [a]\n": "plugins:\n  enabled: &l [a, hermes-tray]\n",
    "plugins:\n  enabled: &l\n  - a  # x\nz: *l\n": (
        "plugins:\n  <<:\n    enabled: &l\n    - a  # x\n"
        "  enabled:\n    - a\n    - hermes-tray\nz: *l\n"
    ),
    "p: &p {x: 1}\nplugins: *p\n": "p: &p {x: 1}\nplugins: {<<: *p, enabled: [hermes-tray]}\n",
    "p: &p {enabled: [a]}\nplugins:\n  <<: *p\n": (
        "p: &p {enabled: [a]}\nplugins:\n  enabled:\n    - a\n    - hermes-tray\n  <<: *p\n"
    ),
    "<<: {plugins: {x: 1}}\n": (
        "<<: {plugins: {x: 1}}\nplugins:\n  x: 1\n  enabled:\n    - hermes-tray\n"
    ),
    '{"模型": "😀"}': '{"plugins": {"enabled": ["hermes-tray"]}, "模型": "😀"}',
}
FORMS = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}


def load(text):
    return YAML(typ="safe", pure=True).load(text) or {}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("text", EDITS)
def test_the_name_is_added_in_place_and_taken_back_byte_for_byte(text, form):
    saved = FORMS[form](text)
    edit = with_bridge(PATH, saved)
    expected = FORMS[form](EDITS[text])
    assert edit.text == (expected if "\n" in text else expected.replace("\r", ""))
    assert without_bridge(PATH, edit.text, edit.undo) == saved


@pytest.mark.parametrize("text", EDITS)
def test_a_file_that_changed_since_loses_only_the_name(text):
    edit = with_bridge(PATH, text)
    edited = without_bridge(PATH, "# newer\n" + edit.text, edit.undo)
    assert "hermes-tray" not in edited
    assert edited.count("#") == text.count("#") + 1
    assert load(edited) | {"plugins": None} == load(text) | {"plugins": None}


def test_what_hermes_own_command_wrote_is_removed_too():
    entries = "  entries:\n    hermes-tray:\n      allow_tool_override: false\n"
    text = f"a: 1\nplugins:\n  enabled:\n  - b\n  - hermes-tray\n  disabled: []\n{entries}z: 2\n"
    assert without_bridge(PATH, text) == "a: 1\nplugins:\n  enabled:\n  - b\n  disabled: []\nz: 2\n"


def test_json_stays_json():
    text = json.dumps({"a": 1, "plugins": {"enabled": ["b", "hermes-tray"]}}, indent=1)
    assert json.loads(without_bridge(PATH, text)) == {"a": 1, "plugins": {"enabled": ["b"]}}


def test_the_last_of_two_equal_keys_counts():
    text = "plugins: {enabled: [a]}\nplugins: {enabled: [b]}\n"
    assert with_bridge(PATH, text).text == text.replace("[b]", "[b, hermes-tray]")


@pytest.mark.parametrize(
    "text", ["plugins: [a]\n", "plugins: {enabled: a}\n", "plugins: &p {x: 1}\nz: *p\n"]
)
def test_an_edit_that_would_change_or_lose_another_value_is_refused(text):
    with pytest.raises(TrayError, match="its plugins"):
        with_bridge(PATH, text)


@pytest.mark.parametrize("text", ["key: 'SECRET\n", "SECRET: 2026-13-45\n", "- SECRET\n"])
def test_an_unreadable_file_is_not_quoted(text):
    with pytest.raises(TrayError, match="cannot be read") as raised:
        parse(PATH, text)
    assert "SECRET" not in str(raised.value)
