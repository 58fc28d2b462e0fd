"""Numbers, money and times as text. Unknown is a dash, and a cost above zero is never $0.00."""

from datetime import date, datetime

from tray_app.domain.days import DayRange
from tray_app.domain.i18n import _
from tray_app.domain.prices import NANO_PER_USD, PICO_PER_RATE
from tray_app.system import settings
from tray_app.system.settings_file import Settings

UNKNOWN = "—"
_SYMBOLS = {"USD": "$", "EUR": "€", "GBP": "£", "CNY": "¥", "JPY": "¥", "INR": "₹", "KRW": "₩"}


class Money:
    """Amounts in the user's currency."""

    def __init__(self, values: Settings) -> None:
        code, per_usd = values[settings.CURRENCY].upper(), values[settings.CURRENCY_PER_USD]
        self.code, self._per_usd = (code, per_usd) if per_usd and code != "USD" else ("USD", 1.0)
        self.symbol = _SYMBOLS.get(self.code, f"{self.code} ")

    def amount(self, nano: float) -> float:
        return nano * self._per_usd / NANO_PER_USD

    def __call__(self, nano: float | None) -> str:
        if nano is None:
            return UNKNOWN
        sign, amount = "−" if nano < 0 else "", abs(self.amount(nano))
        if 0 < amount < 0.00005:
            return f"{sign}<{self.symbol}0.0001"
        digits = f"{amount:,.2f}" if amount >= 1 else _trimmed(f"{amount:.4f}")
        return f"{sign}{self.symbol}{f'{amount:.2f}' if 0.1 <= amount < 1 else digits}"

    def rough(self, nano: float) -> str:
        amount = self.amount(nano)
        return f"{self.symbol}{amount:,.0f}" if amount >= 10 else self(nano)


def _trimmed(digits: str) -> str:
    whole, _point, decimals = digits.partition(".")
    return f"{whole}.{decimals.rstrip('0'):0<2}"


def rate(pico_per_token: float) -> str:
    """Rates are published in US dollars, and are shown so whatever the currency."""
    return "$" + _trimmed(f"{pico_per_token / PICO_PER_RATE:.6f}").removesuffix(".00")


def count(number: int | None) -> str:
    return UNKNOWN if number is None else f"{number:,}"


def compact(number: float | None) -> str:
    """Three significant digits: 950, 18.2k, 1.31M."""
    if number is None:
        return UNKNOWN
    rounded = float(f"{number:.3g}")
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= size:
            return f"{rounded / size:g}{suffix}"
    return f"{number:.0f}"


def percent(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return "<1%" if 0 < value < 0.5 else ">99%" if 99.5 <= value < 100 else f"{value:.0f}%"


def change(pct: float | None) -> str:
    return UNKNOWN if pct is None else f"{pct:+.0f}%".replace("-", "−") if round(pct) else "0%"


def tps(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.1f}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return UNKNOWN
    if milliseconds < 999.5:
        return _("{n} ms").format(n=round(milliseconds))
    if milliseconds < 9995:
        return _("{n} s").format(n=f"{milliseconds / 1000:.2f}")
    return span(milliseconds / 1000)


def span(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 48:
        return _("{d} d {h} h").format(d=hours // 24, h=hours % 24)
    if hours:
        return _("{h} h {m} min").format(h=hours, m=minutes)
    if 0 < minutes < 10:
        return _("{m} min {s} s").format(m=minutes, s=rest)
    return _("{n} min").format(n=minutes) if minutes else _("{n} s").format(n=rest)


def day(ordinal: int, *, with_year: bool = False) -> str:
    moment = date.fromordinal(ordinal)
    month = _("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec").split()[moment.month - 1]
    form = _("{month} {day}, {year}") if with_year else _("{month} {day}")
    return form.format(month=month, day=moment.day, year=moment.year)


def day_range(days: DayRange, today: int) -> str:
    """With the year at both ends, unless all of it is in this year."""
    years = {date.fromordinal(one).year for one in (*days, today)}
    return " – ".join(day(end, with_year=len(years) > 1) for end in dict.fromkeys(days))


def moment(at: float, today: int) -> str:
    local = datetime.fromtimestamp(at)
    other_year = local.year != date.fromordinal(today).year
    return f"{day(local.toordinal(), with_year=other_year)} {local:%H:%M}"


def clock(at: float) -> str:
    return f"{datetime.fromtimestamp(at):%H:%M:%S}"


def one_line(text: str) -> str:
    """Outside text without the control characters that move a cursor or reverse a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
