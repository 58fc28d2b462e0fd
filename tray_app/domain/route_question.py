"""What the user is asked about a route: which of some ways it is paid for."""

from typing import NamedTuple

from tray_app.domain.prices import LOCAL


class Question(NamedTuple):
    provider: str
    """A private address, or a provider's id."""
    model: str
    """One proxy may serve local and paid models. Empty for a provider, whose account decides."""
    kinds: tuple[str, ...]

    @property
    def is_about_address(self) -> bool:
        return LOCAL in self.kinds
