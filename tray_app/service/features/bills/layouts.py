"""The providers' exports. None publishes its columns, so they are found by name."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tray_app.domain.bills.records import Line, Parts
from tray_app.domain.errors import WrongInputError
from tray_app.domain.i18n import _
from tray_app.service.features.bills.cells import NOTHING, Numbers, count

Row = Mapping[str, str]
"""Gives an empty cell for a column that the file lacks."""
_PART_WORDS = (
    ("cache_write", re.compile(r"cache.?(write|creation)")),
    ("cache_read", re.compile(r"cache")),
    ("output", re.compile(r"output")),
    ("input", re.compile(r"input")),
)


class Layout(NamedTuple):
    provider: str
    times: tuple[str, ...]
    """The columns that may hold the time, the best first."""
    needs: tuple[str, ...]
    amounts: tuple[str, ...]
    """Empty for an export of tokens alone."""
    read: Callable[[Row, float, Numbers], Line]
    lists_calls: bool = False
    tells_cached_apart: bool = True

    def missing(self, columns: set[str]) -> list[str]:
        time = [] if columns.intersection(self.times) else [self.times[0]]
        return time + [name for name in self.needs if name not in columns]


def _part_named(label: str) -> str:
    label = re.sub(r"no.?cache|uncached", "", label.lower())
    return next((part for part, words in _PART_WORDS if words.search(label)), "")


def _named(cell: str) -> str:
    return "" if cell.lower() in NOTHING else cell


def _openrouter_generation(row: Row, at: float, numbers: Numbers) -> Line:
    prompt, cached = count(row["tokens_prompt"]), count(row["tokens_cached"])
    output = count(row["tokens_completion"])
    return Line(
        at=at,
        model=row["model_permaslug"],
        cost_nano=numbers.nano(row["cost_total"]) + numbers.nano(row["byok_usage_inference"]),
        fee_nano=numbers.nano(row["cost_web_search"]) + numbers.nano(row["cost_file_processing"]),
        tokens=Parts(input=max(0, prompt - cached), cache_read=cached, output=output),
        calls=1,
    )


def _openrouter_day(row: Row, at: float, numbers: Numbers) -> Line:
    tokens = Parts(input=count(row["prompt_tokens"]), output=count(row["completion_tokens"]))
    return Line(
        at=at,
        model=row["slug"],
        cost_nano=numbers.nano(row["usage"]) + numbers.nano(row["byok_usage"]),
        tokens=tokens if any(tokens) else None,
        calls=count(row["requests"]) or None,
    )


def _anthropic_cost(row: Row, at: float, numbers: Numbers) -> Line:
    nano, kind = numbers.nano(row["cost_usd"]), _named(row["cost_type"]).lower()
    is_fee = bool(kind) and "token" not in kind
    return Line(
        at=at,
        model=_named(row["model"]),
        cost_nano=nano,
        fee_nano=nano if is_fee else 0,
        part="" if is_fee else _part_named(row["token_type"]),
    )


def _anthropic_tokens(row: Row, at: float, _numbers: Numbers) -> Line:
    writes = (f"usage_input_tokens_cache_write{life}" for life in ("", "_5m", "_1h"))
    tokens = Parts(
        input=count(row["usage_input_tokens_no_cache"]),
        cache_read=count(row["usage_input_tokens_cache_read"]),
        cache_write=sum(count(row[name]) for name in writes),
        output=count(row["usage_output_tokens"]),
    )
    return Line(at=at, model=_named(row["model_version"]), tokens=tokens)


def _openai_cost(row: Row, at: float, numbers: Numbers) -> Line:
    if row["amount_currency"].lower() not in ("", "usd"):
        raise WrongInputError(_("The bill must be in US dollars."))
    nano, label = numbers.nano(row["amount_value"]), _named(row["line_item"])
    model, _comma, kind = label.rpartition("|")[2].partition(",")
    part = _part_named(kind)
    is_counted = part and row["quantity"] and row["quantity_unit"].lower() in ("", "tokens")
    return Line(
        at=at,
        model=model.strip(),
        cost_nano=nano,
        fee_nano=nano if label and not part else 0,
        tokens=Parts(**{part: count(row["quantity"])}) if is_counted else None,
        part=part,
    )


def _openai_usage(row: Row, at: float, _numbers: Numbers) -> Line:
    read, written = count(row["input_cached_tokens"]), count(row["input_cache_write_tokens"])
    tokens = Parts(
        input=max(0, count(row["input_tokens"]) - read - written),
        cache_read=read,
        cache_write=written,
        output=count(row["output_tokens"]),
    )
    calls = count(row["num_model_requests"]) or None
    return Line(at=at, model=row["model"], tokens=tokens, calls=calls)


# A spreadsheet rounds `start_time` to 1.78E+09.
_OPENAI_TIMES = ("start_time_iso", "start_time")
LAYOUTS = (
    Layout(
        provider="openrouter",
        times=("created_at",),
        needs=("cost_total", "model_permaslug", "tokens_prompt", "tokens_completion"),
        amounts=("cost_total", "byok_usage_inference", "cost_web_search"),
        read=_openrouter_generation,
        lists_calls=True,
    ),
    Layout(
        provider="openrouter",
        times=("date",),
        needs=("slug", "usage"),
        amounts=("usage", "byok_usage"),
        read=_openrouter_day,
        tells_cached_apart=False,
    ),
    Layout(
        provider="anthropic",
        times=("usage_date_utc",),
        needs=("model", "cost_usd"),
        amounts=("cost_usd",),
        read=_anthropic_cost,
    ),
    Layout(
        provider="anthropic",
        times=("usage_date_utc",),
        needs=("model_version", "usage_input_tokens_no_cache", "usage_output_tokens"),
        amounts=(),
        read=_anthropic_tokens,
    ),
    Layout(
        provider="openai",
        times=_OPENAI_TIMES,
        needs=("amount_value",),
        amounts=("amount_value",),
        read=_openai_cost,
    ),
    Layout(
        provider="openai",
        times=_OPENAI_TIMES,
        needs=("model", "input_tokens", "output_tokens"),
        amounts=(),
        read=_openai_usage,
    ),
)
