"""Hermes' config.yaml: the few keys that the app reads, and the one section that it replaces."""

import json
from typing import Any

import yaml

from tray_app.domain.errors import TrayError
from tray_app.domain.i18n import _
from tray_app.hermes.homes import PLUGIN_NAME, Home

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_text(home: Home) -> str:
    """With its byte-order mark and line ends as they are, so that it can be written back."""
    try:
        return home.config.read_bytes().decode("utf-8")
    except FileNotFoundError:
        return ""
    except (OSError, UnicodeError) as error:
        raise _unreadable(home, type(error).__name__) from None


def parse(home: Home, text: str) -> dict[str, Any]:
    try:
        config = yaml.load(text, _Loader) or {}
    except yaml.YAMLError as error:
        # The error's own text quotes the file, which can hold keys.
        mark = getattr(error, "problem_mark", None)
        raise _unreadable(home, _("line {n}").format(n=mark.line + 1 if mark else 1)) from None
    if not isinstance(config, dict):
        raise _unreadable(home, _("line {n}").format(n=1))
    return config


def section(config: dict[str, Any], name: str) -> dict[str, Any]:
    value = config.get(name)
    return value if isinstance(value, dict) else {}


def optional_section(home: Home, name: str) -> dict[str, Any]:
    """Empty if the file cannot be read; the health report says so."""
    try:
        return section(parse(home, read_text(home)), name)
    except TrayError:
        return {}


def bridge_enabled(config: dict[str, Any]) -> bool:
    plugins = section(config, "plugins")
    enabled, disabled = plugins.get("enabled"), plugins.get("disabled")
    listed = isinstance(enabled, list) and PLUGIN_NAME in enabled
    return listed and not (isinstance(disabled, list) and PLUGIN_NAME in disabled)


def without_bridge(plugins: dict[str, Any]) -> dict[str, Any]:
    cleaned = dict(plugins)
    for key in ("enabled", "disabled", "entries"):
        value = cleaned.get(key)
        if isinstance(value, list):
            cleaned[key] = [name for name in value if name != PLUGIN_NAME]
        elif isinstance(value, dict):
            cleaned[key] = {name: entry for name, entry in value.items() if name != PLUGIN_NAME}
        if not cleaned.get(key):
            cleaned.pop(key, None)
    return cleaned


def with_plugins(text: str, plugins: dict[str, Any]) -> str:
    """The text with its `plugins` section replaced, or removed if empty. Nothing else moves."""
    root = yaml.compose(text, yaml.SafeLoader)
    if isinstance(root, yaml.MappingNode) and root.flow_style:
        return _with_flow_plugins(text, root, plugins)
    block = yaml.safe_dump({"plugins": plugins}, sort_keys=False, allow_unicode=True)
    newline = "\r\n" if "\r\n" in text else "\n"
    block = block.replace("\n", newline) if plugins else ""
    for key, value in root.value if isinstance(root, yaml.MappingNode) else ():
        if key.value == "plugins":
            end = text.find("\n", max(key.end_mark.index, _end_of(value) - 1)) + 1 or len(text)
            return text[: key.start_mark.index] + block + text[end:]
    return text + (newline if block and text and not text.endswith("\n") else "") + block


def _with_flow_plugins(text: str, root: yaml.MappingNode, plugins: dict[str, Any]) -> str:
    for key, value in root.value:
        if key.value == "plugins":
            return text[: value.start_mark.index] + json.dumps(plugins) + text[_end_of(value) :]
    opening = root.start_mark.index + 1
    return (
        f'{text[:opening]}"plugins": {json.dumps(plugins)}{"," * bool(root.value)}{text[opening:]}'
    )


def _end_of(node: yaml.Node) -> int:
    """A block's own end mark lies after the comments that follow it; its last scalar's does not."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        node = last[1] if isinstance(last, tuple) else last
    return int(node.end_mark.index)


def _unreadable(home: Home, cause: str) -> TrayError:
    return TrayError(_("{path} cannot be read ({cause}).").format(path=home.config, cause=cause))
