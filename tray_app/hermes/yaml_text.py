"""Reads YAML as Hermes does, and changes its text in place, so that every other byte stays."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

# The library's warnings quote the file, which can hold keys.
warnings.filterwarnings("ignore", module=r"ruamel\.yaml")

_ALIAS = "alias"
_BOM = "\ufeff"


class Splice(NamedTuple):
    start: int
    end: int
    text: str


class _LastKeyWins(SafeConstructor):
    """Hermes up to 0.19 accepts a key that is given twice."""

    def check_mapping_key(self, *_arguments: Any, **_keywords: Any) -> bool:
        return True


class _KeepsAliases(Composer):
    """An alias gets a node with its own place in the text, not that of its anchor."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if not self.parser.check_event(AliasEvent):
            return super().compose_node(parent, index)
        event = self.parser.get_event()
        return ScalarNode(_ALIAS, event.anchor, event.start_mark, event.end_mark)


def load(text: str) -> Any:
    reader = _reader()
    reader.Constructor = _LastKeyWins
    return reader.load(text)


def apply(text: str, splices: Iterable[Splice]) -> tuple[str, list[Splice]]:
    """The changed text, and the splices that turn it back."""
    changed, undo, position = "", [], 0
    for splice in sorted(splices):
        start = max(splice.start, position)
        changed += text[position:start]
        undo.append(Splice(len(changed), len(changed) + len(splice.text), text[start : splice.end]))
        changed += splice.text
        position = splice.end
    return changed + text[position:], undo


class Editor:
    """Proposes splices. YAML has many forms, so the caller must load the result and check it."""

    def __init__(self, text: str) -> None:
        reader = _reader()
        reader.Composer = _KeepsAliases
        self._text, self._root = text, reader.compose(text)
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def proposals(self, old: dict[str, Any], new: dict[str, Any]) -> Iterator[list[Splice]]:
        """Ways to turn the document's value into `new`, the tidiest first."""
        root, is_mapping = self._root, isinstance(self._root, MappingNode)
        added = {key: value for key, value in new.items() if key not in _keys(root)}
        added = {key: value for key, value in added.items() if value != old.get(key)}
        if added and not (is_mapping and root.flow_style):
            column = self._column(root.value[0][0]) if is_mapping else 0
            yield [self._lines_at(len(self._text), _block(added, column))]
        if is_mapping:
            yield list(self._change_mapping(root, old, new))

    def _change_mapping(
        self, node: MappingNode, old: dict[str, Any], new: dict[str, Any]
    ) -> Iterator[Splice]:
        pairs = _keys(node)
        for name in old.keys() - new.keys():
            if name in pairs:
                yield from self._remove_pair(node, *pairs[name])
        for name, wanted in new.items():
            if name in old and old[name] == wanted:
                continue
            if name not in pairs:
                yield self._add_pair(node, name, wanted)
                continue
            key, value = pairs[name]
            if isinstance(value, MappingNode) and isinstance(wanted, dict):
                yield from self._change_mapping(value, old[name], wanted)
            elif not isinstance(value, SequenceNode) or not isinstance(wanted, list):
                yield self._replace_value(node, key, value, old[name], wanted)
            elif len(wanted) < len(old[name]):
                yield from self._remove_items(value, old[name], wanted)
            elif self._is_aliased(value) and not node.flow_style and "<<" not in pairs:
                yield from self._override(key, value, wanted)
            else:
                yield self._append_item(value, wanted[-1])

    def _add_pair(self, node: MappingNode, name: str, value: Any) -> Splice:
        pair = f"{self._flow(name)}: {self._flow(value)}"
        if not node.value:
            return _insert(_end(node) - 1, pair)
        first = node.value[0][0]
        if node.flow_style:
            return _insert(_start(first), f"{pair}, ")
        lines = _block({name: value}, self._column(first))
        return self._lines_at(self._line_start(_start(first)), lines)

    def _replace_value(
        self, parent: MappingNode, key: Node, value: Node, old: Any, new: Any
    ) -> Splice:
        if _is_empty(value):
            after_colon = self._text.find(":", _end(key)) + 1
            if parent.flow_style:
                return _insert(after_colon, f" {self._flow(new)}")
            return self._lines_at(self._next_line(after_colon), _block(new, self._column(key) + 2))
        text = self._flow(new)
        if value.tag == _ALIAS and isinstance(old, dict) and old.keys() <= new.keys():
            changed = {name: item for name, item in new.items() if item != old.get(name)}
            text = f"{{<<: *{value.value}, {self._flow(changed).removeprefix('{')}"
        return Splice(_start(value), _end(value), text)

    def _append_item(self, node: SequenceNode, item: Any) -> Splice:
        if not node.value:
            return _insert(_end(node) - 1, self._flow(item))
        if node.flow_style:
            return _insert(_end(node.value[-1]), f", {self._flow(item)}")
        last = _start(node.value[-1])
        dash = re.match(r" *- +", self._text[self._line_start(last) : last])
        line = f"{dash[0] if dash else ' ' * self._column(node) + '- '}{self._flow(item)}"
        return self._lines_at(self._next_line(self._content_end(node)), [line])

    def _override(self, key: Node, value: SequenceNode, wanted: list[Any]) -> Iterator[Splice]:
        """Other settings share this list. It moves under a merge key, and a copy overrides it."""
        indent, end = " " * self._column(key), self._content_end(value)
        yield _insert(_start(key), f"<<:{self._newline}{indent}  ")
        for line_end in re.compile("\n").finditer(self._text, _start(key), end):
            yield _insert(line_end.end(), "  ")
        yield self._lines_at(self._next_line(end), _block({key.value: wanted}, len(indent)))

    def _remove_items(self, node: SequenceNode, old: list[Any], new: list[Any]) -> Iterator[Splice]:
        for item, value in zip(node.value, old, strict=True):
            if value in new:
                continue
            if node.flow_style:
                yield self._cut_from_flow(_start(item), _end(item))
                continue
            dash = self._text.rfind("-", 0, _start(item))
            if not new and item is node.value[0]:
                yield Splice(dash, _end(item), "  []")
            else:
                yield self._cut_from_block(dash, _end(item))

    def _remove_pair(self, parent: MappingNode, key: Node, value: Node) -> Iterator[Splice]:
        start, end = _start(key), self._pair_end(key, value)
        if "#" not in self._text[start:end]:
            yield (self._cut_from_flow if parent.flow_style else self._cut_from_block)(start, end)

    def _cut_from_flow(self, start: int, end: int) -> Splice:
        if comma := re.compile(r"\s*, *").match(self._text, end):
            return Splice(start, comma.end(), "")
        before = self._text[:start].rstrip()
        return Splice(len(before) - 1 if before.endswith(",") else start, end, "")

    def _cut_from_block(self, start: int, end: int) -> Splice:
        rest = self._text[end : self._next_line(end)]
        if rest.strip():
            return Splice(start, end + len(rest) - len(rest.lstrip()), "")  # The comment stays.
        return Splice(self._line_start(start), end + len(rest), "")

    def _lines_at(self, position: int, lines: list[str]) -> Splice:
        text = self._newline.join(lines)
        is_line_start = position == self._line_start(position)
        return _insert(position, text + self._newline if is_line_start else self._newline + text)

    def _flow(self, value: Any) -> str:
        """A file that is JSON stays JSON."""
        is_json = isinstance(self._root, MappingNode) and self._root.flow_style
        return json.dumps(value, ensure_ascii=False, default=str) if is_json else _flow(value)

    def _is_aliased(self, node: Node) -> bool:
        return bool(node.anchor) and f"*{node.anchor}" in self._text

    def _content_end(self, node: Node) -> int:
        """A block's own end lies after the comments that follow it; its last scalar's does not."""
        if isinstance(node, MappingNode) and not node.flow_style:
            return self._pair_end(*node.value[-1])
        if isinstance(node, SequenceNode) and not node.flow_style:
            return self._content_end(node.value[-1])
        return _end(node)

    def _pair_end(self, key: Node, value: Node) -> int:
        return self._text.find(":", _end(key)) + 1 if _is_empty(value) else self._content_end(value)

    def _column(self, node: Node) -> int:
        return _start(node) - self._line_start(_start(node))

    def _line_start(self, position: int) -> int:
        after_mark = len(_BOM) if self._text.startswith(_BOM) else 0
        return self._text.rfind("\n", 0, position) + 1 or after_mark

    def _next_line(self, position: int) -> int:
        return self._text.find("\n", position - 1) + 1 or len(self._text)


def _reader() -> YAML:
    reader = YAML(typ="safe", pure=True)
    reader.version = (1, 1)
    return reader


def _keys(node: Node | None) -> dict[str, tuple[Node, Node]]:
    pairs = node.value if isinstance(node, MappingNode) else []
    return {key.value: (key, value) for key, value in pairs if isinstance(key, ScalarNode)}


def _block(value: dict[str, Any] | list[Any], column: int) -> list[str]:
    indent, lines = " " * column, []
    if isinstance(value, list):
        return [f"{indent}- {_flow(item)}" for item in value]
    for name, item in value.items():
        if item and isinstance(item, dict | list):
            lines += [f"{indent}{_flow(name)}:", *_block(item, column + 2)]
        else:
            lines.append(f"{indent}{_flow(name)}: {_flow(item)}")
    return lines


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(k)}: {_flow(item)}" for k, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w/-]*", value) and load(value) == value:
        return value
    return json.dumps(value, ensure_ascii=False, default=str)


def _insert(position: int, text: str) -> Splice:
    return Splice(position, position, text)


def _is_empty(node: Node) -> bool:
    """The library does not know where such a value lies."""
    return isinstance(node, ScalarNode) and node.value == "" and not node.style


def _start(node: Node) -> int:
    return int(node.start_mark.index)


def _end(node: Node) -> int:
    return int(node.end_mark.index)
