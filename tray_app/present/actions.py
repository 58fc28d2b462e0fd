"""What the user can ask the interface to do, and a line that invites one such action."""

from typing import NamedTuple


class Action(NamedTuple):
    name: str
    argument: object = None


class Attention(NamedTuple):
    title: str
    text: str
    tone: str = ""
    link: str = ""
    action: Action | None = None
