"""Prometheus metrics. They are gauges: a repricing or a late record can lower a total."""

import sqlite3
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from tray_app.domain.days import DayRange
from tray_app.domain.limits import Limit
from tray_app.domain.totals import Totals
from tray_app.ledger.read import prices, reports
from tray_app.present.documents import usd
from tray_app.service.features.meter.snapshot import take_snapshot
from tray_app.service.workspace import Workspace

# The first ones seen keep their labels for good; later ones share "other".
MOST_MODELS, MOST_HOSTS, MOST_BUDGETS, MOST_LIMITS = 50, 50, 50, 50
TOKEN_TYPES = ("input", "cache_read", "cache_write", "output")


class ModelMetric(NamedTuple):
    name: str
    about: str
    value_of: Callable[[Totals], float | None]


class LimitMetric(NamedTuple):
    name: str
    about: str
    value_of: Callable[[Limit], float | None]


class ModelLabels(NamedTuple):
    model: str
    provider: str


OTHER_MODELS = ModelLabels(model="other", provider="other")
BY_MODEL = (
    ModelMetric(name="calls", about="LLM calls", value_of=lambda totals: totals.calls),
    ModelMetric(
        name="failed_calls",
        about="LLM calls that failed",
        value_of=lambda totals: totals.failed_calls,
    ),
    ModelMetric(
        name="cost_usd",
        about="Cash, billed or estimated",
        value_of=lambda totals: usd(totals.cost_nano),
    ),
    ModelMetric(
        name="plan_list_usd",
        about="Plan use at list price",
        value_of=lambda totals: usd(totals.plan_list_nano),
    ),
    ModelMetric(
        name="cache_savings_usd",
        about="Saved by the cache",
        value_of=lambda totals: usd(totals.savings_nano),
    ),
    ModelMetric(
        name="unpriced_tokens",
        about="Tokens that are in no cost",
        value_of=lambda totals: totals.unpriced_tokens,
    ),
    ModelMetric(
        name="timed_output_tokens",
        about="Output tokens of timed calls",
        value_of=lambda totals: totals.timed_output_tokens,
    ),
    ModelMetric(
        name="timed_seconds",
        about="Duration of timed calls",
        value_of=lambda totals: totals.timed_ms / 1000,
    ),
)
BY_LIMIT = (
    LimitMetric(
        name="limit_used_ratio",
        about="Share used of a plan's window or a budget.",
        value_of=lambda limit: None if limit.used_pct is None else limit.used_pct / 100,
    ),
    LimitMetric(
        name="limit_remaining_usd",
        about="What is left of a balance or a budget.",
        value_of=lambda limit: usd(limit.remaining_nano),
    ),
    LimitMetric(
        name="limit_reset_timestamp_seconds",
        about="When it resets.",
        value_of=lambda limit: limit.resets_at,
    ),
    LimitMetric(
        name="limit_runs_out_timestamp_seconds",
        about="When it runs out at the present pace.",
        value_of=lambda limit: limit.runs_out_at,
    ),
    LimitMetric(
        name="limit_read_timestamp_seconds",
        about="When it was read.",
        value_of=lambda limit: limit.as_of,
    ),
)


def _totals_by_model(db: sqlite3.Connection) -> dict[ModelLabels, Totals]:
    labels_of = {
        key: ModelLabels(model=route.model, provider=route.provider)
        for key, route in sorted(prices.routes(db).items())
    }
    named = list(dict.fromkeys(labels_of.values()))[:MOST_MODELS]
    parts: defaultdict[ModelLabels, list[Totals]] = defaultdict(list)
    for key, totals in prices.route_totals(db, DayRange()).items():
        parts[labels_of[key] if labels_of[key] in named else OTHER_MODELS].append(totals)
    return {labels: Totals.merged(totals) for labels, totals in parts.items()}


def metrics_text(workspace: Workspace) -> bytes:
    registry = CollectorRegistry()

    def gauge(name: str, about: str, *labels: str) -> Gauge:
        return Gauge(f"hermes_tray_{name}", about, labels, registry=registry)

    with workspace.ledger.reading() as db:
        by_model = _totals_by_model(db)
        hosts = reports.grouped(db, "host", DayRange())
        snapshot = take_snapshot(workspace, detail=False)
    for metric in BY_MODEL:
        values = gauge(metric.name, f"{metric.about}, all time.", "model", "provider")
        for labels, totals in by_model.items():
            if (value := metric.value_of(totals)) is not None:
                values.labels(model=labels.model, provider=labels.provider).set(value)
    tokens = gauge("tokens", "Billed tokens, all time.", "model", "provider", "type")
    for labels, totals in by_model.items():
        for kind in TOKEN_TYPES:
            count = getattr(totals, f"{kind}_tokens")
            tokens.labels(model=labels.model, provider=labels.provider, type=kind).set(count)
    by_host = gauge("host_cost_usd", "Cash by machine, all time.", "host")
    for place, row in enumerate(hosts):
        if (cost := usd(row.totals.cost_nano)) is not None:
            by_host.labels(row.key if place < MOST_HOSTS else "other").inc(cost)
    budgets = gauge("budget_used_ratio", "Use over the limit.", "period", "scope", "target", "unit")
    for use in sorted(snapshot.budgets)[:MOST_BUDGETS]:
        budget = use.budget
        if use.share is not None:
            budgets.labels(
                period=budget.period, scope=budget.scope, target=budget.target, unit=budget.unit
            ).set(use.share)
    for one in BY_LIMIT:
        values = gauge(one.name, one.about, "provider", "account", "name")
        for limit in snapshot.limits[:MOST_LIMITS]:
            if (value := one.value_of(limit)) is not None:
                values.labels(limit.provider, limit.account, limit.name).set(value)
    today = usd(snapshot.today.cost_nano)
    gauge("today_cost_usd", "Cash today.").set(float("nan") if today is None else today)
    gauge("live_sessions", "Sessions that are live.").set(len(snapshot.live))
    gauge("stale_sources", "Profiles and remotes that cannot be read.").set(
        len(snapshot.stale_profiles)
    )
    return generate_latest(registry)
