"""How a language writes numbers, currencies and dates, from Unicode's CLDR through Babel."""

from datetime import date
from decimal import Decimal, localcontext
from functools import cache, lru_cache

from babel import Locale, dates, numbers

# Babel rounds in the decimal context, whose usual 28 digits do not hold every float.
_DIGITS_OF_ANY_FLOAT = 400


class Conventions:
    def __init__(self, language: str) -> None:
        # Without the territory, so that a frozen app needs one data file for each language.
        self._locale = Locale(language.partition("_")[0])
        # A long table repeats most of its figures, and Babel is slow to write each one.
        self.number = lru_cache(maxsize=4096)(self._number)

    def _number(self, value: float, least_decimals: int, most_decimals: int) -> str:
        exact = Decimal(value if isinstance(value, int) else float(value))
        with localcontext(prec=_DIGITS_OF_ANY_FLOAT):
            pattern = _pattern(least_decimals, most_decimals)
            return numbers.format_decimal(exact, pattern, locale=self._locale)

    def currency_symbol(self, code: str) -> str:
        """CLDR sets letters apart from the digits (CHF 3.00), a rule that Babel leaves out."""
        symbol = numbers.get_currency_symbol(code, self._locale)
        return f"{symbol} " if symbol[-1].isalpha() else symbol

    def currency_decimals(self, code: str) -> int:
        return numbers.get_currency_precision(code)

    def day(self, day: date, *, with_year: bool) -> str:
        pattern = self._locale.datetime_skeletons["yMMMd" if with_year else "MMMd"]
        return dates.format_date(day, pattern, locale=self._locale)


@cache
def _pattern(least_decimals: int, most_decimals: int) -> numbers.NumberPattern:
    decimals = ("0" * least_decimals).ljust(most_decimals, "#")
    return numbers.parse_pattern(f"#,##0.{decimals}" if decimals else "#,##0")
