"""Recognises Hermes in a process's command line, whichever installer wrote its launcher."""

import ast
import base64
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

_PROGRAM = re.compile(r"(.*[\\/])?hermes(-agent|-acp)?(\.exe)?", re.IGNORECASE)
_PYTHON = re.compile(r"(.*[\\/])?python[^\\/]*", re.IGNORECASE)
_MAIN = "hermes_cli.main"
_COMMANDS = ("gateway", "serve", "dashboard", "desktop", "cron", "acp", "chat")
_COMMAND_OF_MODULE = {
    "tui_gateway.entry": "tui",
    "gateway.run": "gateway",
    "acp_adapter": "acp",
    "acp_adapter.entry": "acp",
}
# The parts of the scripts that a source install passes to `python -I -c`.
_ENCODED_SCRIPT = re.compile(r"b64decode\(\W+([\w+/]+=*)")
_MODULE_RUN = re.compile(r"run_module\('([\w.]+)'|from ([\w.]+) import main\b")
_PATH_RUN = re.compile(r"run_path\('([^']+)'")
_ARGUMENTS_SET = re.compile(r"sys\.argv = (\[.*?\]); (?:runpy|exec)", re.DOTALL)
_HOME_SET = re.compile(r"environ\.get\('HERMES_HOME'\) or ('[^']+')")


class Invocation(NamedTuple):
    module: str
    arguments: tuple[str, ...]
    default_home: str | None = None

    @property
    def command(self) -> str:
        named = (word for word in self.arguments[:5] if word in _COMMANDS and word != self.profile)
        return _COMMAND_OF_MODULE.get(self.module) or next(named, "chat")

    @property
    def profile(self) -> str | None:
        for word, following in itertools.pairwise([*self.arguments, ""]):
            option, _equals, value = word.partition("=")
            if option in ("-p", "--profile"):
                return value or following
        return None


def invocation_of(words: Sequence[str]) -> Invocation | None:
    """None for any other program, and for Hermes' helpers, which load no plugins."""
    is_python = words and _PYTHON.fullmatch(words[0])
    found = _of_python(words[1:]) if is_python else _of_program(words)
    return found if found and found.module in (_MAIN, *_COMMAND_OF_MODULE) else None


def _of_program(words: Sequence[str]) -> Invocation | None:
    if not words or not (name := _PROGRAM.fullmatch(words[0])):
        return None
    return Invocation("acp_adapter" if name[2] == "-acp" else _MAIN, tuple(words[1:]))


def _of_python(words: Sequence[str]) -> Invocation | None:
    match words:
        case ["-m", module, *arguments]:
            return Invocation(module, tuple(arguments))
        case ["-c", script, *arguments]:
            try:
                return _of_script(script, arguments)
            except (ValueError, SyntaxError):
                return None  # Another program's script, which only resembles a launcher.
        case ["-X" | "-W", _value, *rest]:
            return _of_python(rest)
        case [option, *rest] if option.startswith("-"):
            return _of_python(rest)
    return _of_program(words)


def _of_script(script: str, arguments: list[str]) -> Invocation | None:
    if assigned := _ARGUMENTS_SET.search(script):
        arguments = [str(word) for word in ast.literal_eval(assigned[1])[1:]]
    if encoded := _ENCODED_SCRIPT.search(script):
        script = base64.b64decode(encoded[1]).decode()
    if path := _PATH_RUN.search(script):
        return _of_program([path[1], *arguments])
    if not (run := _MODULE_RUN.search(script)):
        return None
    match arguments:
        case ["--run-module", module, *rest]:
            return Invocation(module, tuple(rest))
    home = _HOME_SET.search(script)
    return Invocation(run[1] or run[2], tuple(arguments), home and ast.literal_eval(home[1]))
