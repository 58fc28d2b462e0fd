"""Sessions as JSON."""

from collections.abc import Sequence

from tray_app.domain.totals import Totals
from tray_app.ledger.read.session_search import ListedSession
from tray_app.present.documents import (
    Document,
    document,
    instant,
    quote_fields,
    rounded,
    totals_fields,
)
from tray_app.present.export import as_csv
from tray_app.present.meter.status_document import session_fields, view_fields
from tray_app.service.features.sessions.history import Call, SessionDetail


def history_document(sessions: Sequence[ListedSession]) -> Document:
    total = Totals.merged([listed.totals for listed in sessions])
    return document(sessions=list(map(_listed_fields, sessions)), total=totals_fields(total))


def history_csv(history: Document) -> str:
    rows = history["sessions"]
    return as_csv(rows, list(rows[0]) if rows else ["session_id"])


def detail_document(detail: SessionDetail) -> Document:
    return document(
        session=view_fields(detail.view),
        with_subagents=totals_fields(detail.rolled_up),
        calls=[_call_fields(call) for call in detail.calls],
        tool_runs=[{**run._asdict(), "at": instant(run.at)} for run in detail.tool_runs],
        subagents=[
            {
                **_listed_fields(subagent.listed),
                "depth": subagent.depth + 1,
                "with_subagents": totals_fields(subagent.rolled_up),
            }
            for subagent in detail.subagents
        ],
    )


def _call_fields(call: Call) -> Document:
    entry = call.entry
    return {
        "at": instant(entry.at),
        "model": call.route.model,
        "provider": call.route.provider or None,
        "purpose": entry.purpose,
        "duration_ms": entry.timing.duration_ms,
        "ttft_ms": entry.timing.ttft_ms,
        "http_status": entry.request.http_status,
        **totals_fields(Totals.of_entry(entry)),
        "pricing": quote_fields(call.quote),
    }


def _listed_fields(listed: ListedSession) -> Document:
    return {
        **session_fields(listed.session),
        "model": listed.model or None,
        "session_avg_tps": rounded(listed.totals.average_tps),
        **totals_fields(listed.totals),
    }
