"""Agents as JSON."""

from tray_app.domain.agents import Agent
from tray_app.present.documents import Document, instant, usd


def agent_fields(agent: Agent, now: float) -> Document:
    turn, context, cache = agent.turn, agent.context, agent.cache
    return {
        "session_id": agent.session.session_id,
        "state": agent.state.name,
        "since": instant(agent.state.since),
        "waiting_for": agent.state.waiting_for or None,
        "source": agent.session.source or None,
        "host": agent.session.host or "local",
        "model": agent.model or None,
        "cost_usd": usd(agent.totals.cost_nano),
        "working_subagents": agent.working_subagents,
        "turn": turn
        and {
            "calls": turn.totals.calls,
            "cost_usd": usd(turn.totals.cost_nano),
            "duration_ms": turn.duration_ms(now),
        },
        "context": context and context._asdict(),
        "cache": cache
        and {
            "warm_until": instant(cache.warm_until),
            "warm_call_usd": usd(cache.warm_call_nano),
            "cold_call_usd": usd(cache.cold_call_nano),
        },
    }
