"""The snapshot as JSON."""

from tray_app.domain.i18n import _
from tray_app.domain.session import Session
from tray_app.domain.speed import Figures
from tray_app.present import wording
from tray_app.present.agents import agent_fields
from tray_app.present.budgets import budget_use_fields
from tray_app.present.documents import (
    Document,
    document,
    instant,
    quote_fields,
    rounded,
    totals_fields,
)
from tray_app.present.limits import limit_fields
from tray_app.service.features.meter.snapshot import Snapshot
from tray_app.service.features.sessions.view import SessionView


def status_document(snapshot: Snapshot, now: float) -> Document:
    session = None
    if view := snapshot.session:
        activity = snapshot.working.get(view.session.session_id)
        doing = activity and {
            "state": activity.state,
            "since": instant(activity.since),
            "tool": activity.tool or None,
            "live_tps": rounded(activity.live_tps),
        }
        session = {**view_fields(view), "activity": doing}
    together = figures_fields(snapshot.detail.live_figures) if snapshot.detail else {}
    return document(
        session=session,
        agents=[agent_fields(agent, now) for agent in snapshot.agents],
        today=totals_fields(snapshot.today),
        last_7_days=totals_fields(snapshot.week),
        month=totals_fields(snapshot.month),
        live={"session_ids": [session.session_id for session in snapshot.live], **together},
        budgets=list(map(budget_use_fields, snapshot.budgets)),
        limits=list(map(limit_fields, snapshot.limits)),
        stale=bool(snapshot.stale_profiles),
        notices=[{"kind": n.kind, "at": instant(n.at), "count": n.times} for n in snapshot.notices],
    )


def session_fields(session: Session) -> Document:
    return {
        "session_id": session.session_id or None,
        "source": session.source or None,
        "project": session.project or None,
        "job": session.job or None,
        "profile": session.profile,
        "host": session.host or "local",
        "started_at": instant(session.first_at),
        "last_active_at": instant(session.last_at),
    }


def view_fields(view: SessionView) -> Document:
    return {
        **session_fields(view.session),
        "model": view.route and view.route.model,
        "provider": view.route and (view.route.provider or None),
        "is_live": view.is_live,
        **figures_fields(view.figures),
        "pricing": {**quote_fields(view.quote), "reported_by_provider": view.is_billed},
    }


def figures_fields(figures: Figures) -> Document:
    totals = figures.totals
    return {
        "tps": rounded(figures.tps),
        "session_avg_tps": rounded(totals.average_tps),
        "ttft_ms": {
            "median": figures.ttft_median_ms,
            "mean": rounded(figures.ttft_mean_ms),
            "samples": len(figures.sorted_ttft_ms),
        },
        "llm_calls": totals.calls,
        "agent_steps": totals.calls,
        "agent_steps_note": _(wording.AGENT_STEPS_NOTE),
        "turns": figures.turns if figures.has_events else None,
        "duration_ms": figures.duration_ms,
        "tools": [
            {"name": t.name, "count": t.runs, "errors": t.errors, "duration_ms": t.duration_ms}
            for t in figures.tools
        ],
        "tool_share_pct": rounded(figures.tool_share_pct),
        **totals_fields(totals),
    }
