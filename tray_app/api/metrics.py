"""Prometheus metrics. They are gauges: a repricing or a late record can lower a total."""

from collections import defaultdict
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from tray_app.domain.days import DayRange
from tray_app.domain.totals import Totals
from tray_app.ledger.read import prices, reports
from tray_app.present.documents import usd
from tray_app.service.features.meter.snapshot import take_snapshot
from tray_app.service.workspace import Workspace

# The first ones seen keep their labels for good; later ones share "other".
MOST_MODELS, MOST_HOSTS, MOST_BUDGETS = 50, 50, 50
TOKEN_TYPES = ("input", "cache_read", "cache_write", "output")
BY_MODEL: dict[str, tuple[str, Callable[[Totals], float | None]]] = {
    "calls": ("LLM calls", lambda t: t.calls),
    "failed_calls": ("LLM calls that failed", lambda t: t.failed_calls),
    "cost_usd": ("Cash, billed or estimated", lambda t: usd(t.cost_nano)),
    "plan_list_usd": ("Plan use at list price", lambda t: usd(t.plan_list_nano)),
    "cache_savings_usd": ("Saved by the cache", lambda t: usd(t.savings_nano)),
    "unpriced_tokens": ("Tokens that are in no cost", lambda t: t.unpriced_tokens),
    "timed_output_tokens": ("Output tokens of timed calls", lambda t: t.timed_output_tokens),
    "timed_seconds": ("Duration of timed calls", lambda t: t.timed_ms / 1000),
}


def metrics_text(workspace: Workspace) -> bytes:
    registry = CollectorRegistry()

    def gauge(name: str, about: str, *labels: str) -> Gauge:
        return Gauge(f"hermes_tray_{name}", about, labels, registry=registry)

    with workspace.ledger.reading() as db:
        routes, totals = prices.routes(db), prices.route_totals(db, DayRange())
        hosts, snapshot = (
            reports.grouped(db, "host", DayRange()),
            take_snapshot(workspace, detail=False),
        )
    named = list(dict.fromkeys((routes[key].model, routes[key].provider) for key in sorted(routes)))
    labelled: defaultdict[tuple[str, str], list[Totals]] = defaultdict(list)
    for key, its in totals.items():
        labels = (routes[key].model, routes[key].provider)
        labelled[labels if labels in named[:MOST_MODELS] else ("other", "other")].append(its)
    by_model = {labels: Totals.merged(parts) for labels, parts in labelled.items()}
    for name, (about, value_of) in BY_MODEL.items():
        metric = gauge(name, f"{about}, all time.", "model", "provider")
        for labels, its in by_model.items():
            if (value := value_of(its)) is not None:
                metric.labels(*labels).set(value)
    tokens = gauge("tokens", "Billed tokens, all time.", "model", "provider", "type")
    for labels, its in by_model.items():
        for kind in TOKEN_TYPES:
            tokens.labels(*labels, kind).set(getattr(its, f"{kind}_tokens"))
    by_host = gauge("host_cost_usd", "Cash by machine, all time.", "host")
    for place, row in enumerate(hosts):
        if (cost := usd(row.totals.cost_nano)) is not None:
            by_host.labels(row.key if place < MOST_HOSTS else "other").inc(cost)
    budgets = gauge("budget_used_ratio", "Use over the limit.", "period", "scope", "target", "unit")
    for use in sorted(snapshot.budgets)[:MOST_BUDGETS]:
        budgets.labels(*use.budget[:4]).set(use.share)
    today = usd(snapshot.today.cost_nano)
    gauge("today_cost_usd", "Cash today.").set(float("nan") if today is None else today)
    gauge("live_sessions", "Sessions that are live.").set(len(snapshot.live))
    gauge("stale_sources", "Profiles and remotes that cannot be read.").set(
        len(snapshot.stale_profiles)
    )
    return generate_latest(registry)
