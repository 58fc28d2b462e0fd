"""A ledger in which all that a statement for the client "acme" must not hold says SECRET."""

import html
import re

from tests.rigs.sources import DAY, NOON
from tests.rigs.spending import dollars


def plant_secrets(tray):
    """Acme's calls cost $3.00, and the rest $777.00."""
    journal, state = tray.journal(), tray.state()
    for session, project, model in (
        ("a1", "/home/SECRET-user/acme", "house"),
        ("a2", "C:\\SECRET-drive\\acme", "/home/SECRET-user/models/house.gguf"),
    ):
        tray.price_house(model)
        journal.add("turn_start", NOON - 9, session, source="cli", project=project)
        journal.call(dollars(1.5), NOON, session, model=model)
        state.session(session, title=f"SECRET-title of {session}")
    tray.price_house("SECRET-model")
    other, at = tray.journal("secret-profile"), NOON - 400 * DAY
    other.add("turn_start", at - 9, "SECRET-id", source="secret", project="/x/acme-SECRET")
    other.call(dollars(777), at, "SECRET-id", model="SECRET-model", provider="secret-provider")


def rows_of(page):
    rows = (re.findall(r"<td[^>]*>([^<]*)</td>", row) for row in page.split("<tr>"))
    return [list(map(html.unescape, row)) for row in rows if row]
