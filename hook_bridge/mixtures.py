"""A mixture of agents: each member, and the aggregator, is a call of its own on its real route.

Hermes shows the whole as one call to the provider `moa`. That call is the aggregator's, and gets
its route here. Members come from the side-call hooks, which Hermes skips when two fire at once,
and from its own list of the last fan-out, which supplies whichever the hooks did not.
"""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

from . import answers, features
from .calls import Attempt, Calls, drops_cache_counts, route_of
from .recorder import Payload, Recorder, name_of, remember

MEMBER, AGGREGATOR = "moa_reference", "moa_aggregator"


class Member(NamedTuple):
    provider: str
    model: str
    usage: Payload
    has_failed: bool = False


class FanOut:
    """One session's members."""

    def __init__(self) -> None:
        self.settled: object = None
        """Marks the last list that was gone through. Hermes repeats it until it asks anew."""
        self.recorded: list[tuple[str, list[int] | None]] = []
        """The model and counts of those that hooks have recorded since."""


class Mixtures:
    def __init__(self, recorder: Recorder, calls: Calls) -> None:
        self._calls = calls
        self._memory = recorder.memory
        self._routes: dict[tuple[object, str, str], Payload] = {}

    def route_aggregator(self, payload: Payload) -> bool:
        """Gives a side-call hook's route to the turn's running call, if that is the same call."""
        whose = (name_of(payload.get("session_id")), name_of(payload.get("turn_id")))
        for attempt in self._calls.running.copy().values():
            if attempt.is_mixture and (attempt.record["session"], attempt.turn) == whose:
                _reroute(attempt, route_of(payload))
                return True
        return False

    def member_recorded(self, payload: Payload) -> None:
        counted = (name_of(payload.get("model")), answers.hermes_usage(payload.get("usage")))
        self._fan_out(name_of(payload.get("session_id"))).recorded.append(counted)

    def read_hook(self, payload: Payload) -> None:
        """`post_api_request`, on releases that list the members there."""
        listed = payload.get("moa_references")
        aggregator = listed and self._memory.last_main.get(name_of(payload.get("session_id")))
        if listed and aggregator:
            members = [
                Member(
                    provider=name_of(one.get("provider")),
                    model=name_of(one.get("model")),
                    usage=one.get("usage") or {},
                )
                for one in listed
            ]
            self._settle(aggregator, members, mark=members, is_booked=True)

    def read_client(self, attempt: Attempt, is_booked: bool) -> None:
        """Without side-call hooks, only the mixture's client knows whom it asked."""
        if features.reports_side_calls():
            return
        client = features.calling_agent().client.chat.completions
        if slot := client.last_aggregator_slot:
            _reroute(attempt, self._route(attempt, slot["provider"], slot["model"]))
        members = [
            Member(
                provider=name_of(account.provider),
                model=name_of(account.model),
                usage=answers.fields(account.usage),
                has_failed=text.startswith("[failed"),
            )
            for _label, text, account in client._ref_cache_outputs
        ]
        self._settle(attempt, members, mark=client._ref_cache_key, is_booked=is_booked)

    def _settle(
        self, aggregator: Attempt, members: list[Member], *, mark: object, is_booked: bool
    ) -> None:
        fan_out = self._fan_out(aggregator.record["session"])
        recorded, fan_out.recorded = fan_out.recorded, []
        if mark == fan_out.settled:
            return
        fan_out.settled = mark
        by_model = [model for model, _counts in recorded]
        for member in members:
            counts = answers.hermes_usage(member.usage)
            # A hook may name the model as it was sent, and the list as it was configured.
            same = [one for one in recorded if one[1] == counts and any(counts or ())]
            if same:
                recorded.remove(same[0])
            elif any(counts or ()) or (member.model and member.model not in by_model):
                self._record(aggregator, member, is_booked)

    def _record(self, aggregator: Attempt, member: Member, is_booked: bool) -> None:
        started = self._started(aggregator.record["session"], member.model)
        route = (
            started.record if started else self._route(aggregator, member.provider, member.model)
        )
        fields = {
            "purpose": MEMBER,
            "outcome": "error" if member.has_failed else "ok",
            "usage": answers.hermes_usage(member.usage),
            "answer": answers.copy_of({"usage": member.usage.get("raw_usage")}),
            "booked": is_booked and not member.has_failed,
            "is_partial": drops_cache_counts(route, member.usage),
            "duration_ms": None,
        }
        if started:
            self._calls.finish(started, fields)
        else:
            self._calls.write_beside(aggregator, route | fields)

    def _started(self, session: str, model: str) -> Attempt | None:
        for attempt in self._calls.running.copy().values():
            record = attempt.record
            if (record["purpose"], record["session"], record["model"]) == (MEMBER, session, model):
                return attempt
        return None

    def _route(self, attempt: Attempt, provider: str, model: str) -> Payload:
        """Hermes resolves the address, once for each slot of a home. Nothing else is kept."""
        key = (attempt.outlet, provider, model)
        if key not in self._routes:
            slot = {"provider": provider, "model": model}
            resolve: Any = getattr(sys.modules.get("agent.moa_loop"), "_slot_runtime", dict)
            # The main loop calls every `custom:<name>` just `custom`.
            route = route_of({**resolve(slot), "provider": provider.partition(":")[0]})
            remember(self._routes, key, route)
        return self._routes[key]

    def _fan_out(self, session: str) -> FanOut:
        fan_outs: dict[str, FanOut] = self._memory.fan_outs
        return fan_outs.get(session) or remember(fan_outs, session, FanOut())


def _reroute(attempt: Attempt, route: Payload) -> None:
    """The answer keeps the shape of the mixture's API, whichever the provider speaks."""
    attempt.record |= route | {
        "api": attempt.record["api"],
        "is_partial": drops_cache_counts(route),
    }
