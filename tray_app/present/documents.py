"""The JSON that `--json`, the exports and the API give. Unknown is null; money is US dollars."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

from tray_app.domain.days import DayRange, iso
from tray_app.domain.entry import Flag
from tray_app.domain.prices import NANO_PER_USD, PICO_PER_RATE, Quote
from tray_app.domain.scope import Scope
from tray_app.domain.totals import Totals
from tray_app.present import wording
from tray_app.service.features.reports import Report

Document = dict[str, Any]
Key = TypeVar("Key")
_TOKEN_KEYS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


def document(**fields: object) -> Document:
    return {"schema": 1, **fields}


def usd(nano: float | None) -> float | None:
    return None if nano is None else nano / NANO_PER_USD


def rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 4)


def instant(at: float | None) -> str | None:
    if at is None:
        return None
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def range_fields(days: DayRange) -> Document:
    all_time = DayRange()
    return {
        "since": None if days.first == all_time.first else iso(days.first),
        "until": None if days.last == all_time.last else iso(days.last),
    }


def scope_fields(scope: Scope) -> Document:
    """As in a row's key, null is no such label."""
    only = {key: [value or None for value in values] for key, values in scope.only.items()}
    return {**range_fields(scope.days), "only": only}


def totals_fields(totals: Totals) -> Document:
    known = totals.tokens_known
    return {
        "calls": totals.calls,
        "failed_calls": totals.failed_calls,
        **{key: getattr(totals, key) if known else None for key in _TOKEN_KEYS},
        "reasoning_tokens": totals.reasoning_tokens,
        "cost_usd": usd(totals.cost_nano),
        "list_usd": usd(totals.list_nano),
        "unpriced_tokens": totals.unpriced_tokens,
        "cache_hit_pct": rounded(totals.cache_hit_pct),
        "cache_savings_usd": usd(totals.savings_nano),
        "billed_usd": usd(totals.billed_nano),
        "plan_list_usd": usd(totals.plan_list_nano),
        "calls_without_usage": totals.calls_without_usage,
        "imported_calls": totals.imported_calls,
        "at_least": totals.is_lower_bound,
        "approximate": bool(totals.flags & (Flag.APPROXIMATE | Flag.IMPORTED)),
    }


def quote_fields(quote: Quote | None) -> Document:
    if quote is None:
        return dict.fromkeys(
            ("kind", "source", "source_id", "borrowed_from", "service_tier", "region", "rates")
        )
    rates = None
    if quote.rates is not None:
        rates = {name: pico / PICO_PER_RATE for name, pico in quote.rates._asdict().items()}
    return {
        "kind": quote.kind,
        "source": wording.rate_source(quote),
        "source_id": quote.source or None,
        "borrowed_from": quote.borrowed_from or None,
        "service_tier": quote.service_tier or None,
        "region": quote.region or None,
        "rates": rates,
    }


def title_field(titles: Mapping[Key, str] | None, key: Key) -> Document:
    """Unless the user asked for titles, a document does not even have the field."""
    return {} if titles is None else {"title": titles.get(key)}


def report_document(report: Report) -> Document:
    rows = [
        {
            "key": row.key or None,
            "label": wording.key_name(report.by, row.key, report.job_names),
            **title_field(report.titles, row.key),
            **totals_fields(row.totals),
        }
        for row in report.rows
    ]
    return document(
        by=report.by,
        **scope_fields(Scope(days=report.days, only=report.only)),
        total=totals_fields(report.total),
        rows=rows,
        stale=report.is_stale,
        **({"filtered": True} if report.is_filtered else {}),
    )
