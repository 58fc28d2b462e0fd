"""Finds waste in a week of recorded calls. Each finding names the change that would end it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple

from tray_app.domain.entry import Flag
from tray_app.domain.price import PICO_PER_RATE
from tray_app.domain.tokens.categories import MCP, RESULT, TOOLSET, category_of
from tray_app.domain.tokens.replay import Change
from tray_app.domain.tokens.spending import Spending, SplitCall
from tray_app.domain.usage import MAIN, REVIEW, Route

UNUSED_SHARE = 0.03
LOW_HIT, LOW_HIT_CALLS = 0.30, 30
HEAVY_SYSTEM_SHARE = 0.25
RUNAWAY_STEPS, ADVISED_STEPS = 40, 30
HEAVY_RESULTS_SHARE = 0.40
MISS_COST_SHARE, LEAST_MISSES = 0.05, 3
SIDE_COST_SHARE, EXPENSIVE_INPUT_RATE = 0.10, 2 * PICO_PER_RATE
JOB_FACTOR, JOB_SHARE = 3, 0.10
RESULT_CAPS = (5000, 2500, 1000, 500)
CHEAP_MODELS = {
    "anthropic": "claude-haiku-4-5",
    "openrouter": "anthropic/claude-haiku-4.5",
    "nous": "anthropic/claude-haiku-4.5",
    "openai-api": "gpt-5.4-mini",
    "gemini": "gemini-2.5-flash",
}


class Week(NamedTuple):
    calls: Sequence[SplitCall]
    """Recorded ones only."""
    side_calls: Sequence[SplitCall]
    """The same sessions' imported side calls: Hermes 0.19 reports them in no other way."""
    spending: Spending
    routes: Mapping[int, Route]
    used_parts: frozenset[str]
    """The schema parts of the tools that ran."""
    places: Mapping[int, tuple[str, str]]
    """Each session's profile and source."""

    @property
    def prompt_tokens(self) -> int:
        return sum(count for part, count in self.spending.tokens.items() if part[:4] != "out:")

    @property
    def cost_nano(self) -> float:
        return sum(self.spending.cost_nano.values())

    def places_of(self, calls: Sequence[SplitCall]) -> list[tuple[str, str]]:
        return sorted({self.places[call.entry.session] for call in calls})


class Finding(NamedTuple):
    fingerprint: str
    """`kind:target`. It comes from the target alone, whoever finds it and whenever."""
    change: Change
    facts: Mapping[str, Any]
    places: Sequence[tuple[str, str]]


def unused_schemas(week: Week) -> Iterator[Finding]:
    latest = {
        week.places[c.entry.session]: c
        for c in _by_time(week)
        if c.prompt and c.entry.purpose == MAIN
    }
    for part, tokens in week.spending.tokens.items():
        is_optional = part.startswith(MCP) or (part.startswith(TOOLSET) and part != TOOLSET)
        offering = [call for call in latest.values() if part in call.split.tokens]
        is_large = tokens >= UNUSED_SHARE * week.prompt_tokens
        if is_optional and is_large and offering and part not in week.used_parts:
            facts = {
                "tokens": offering[-1].split.tokens[part],
                "pct": _pct(tokens, week.prompt_tokens),
            }
            name = part.removeprefix("schemas:")
            yield Finding(name, Change(without=frozenset([part])), facts, week.places_of(offering))


def low_cache_hit(week: Week) -> Iterator[Finding]:
    for key, calls in _caching_routes(week).items():
        read = sum(call.entry.cache_read_tokens for call in calls)
        prompt = sum(call.entry.usage.prompt_tokens for call in calls)
        if len(calls) >= LOW_HIT_CALLS and read < LOW_HIT * prompt:
            change = Change(cured_misses=frozenset([f"route:{key}"]))
            facts = {"calls": len(calls), "pct": _pct(read, prompt)}
            yield Finding(f"cache:{week.routes[key].model}", change, facts, week.places_of(calls))


def heavy_system_prompt(week: Week) -> Iterator[Finding]:
    tokens = week.spending.tokens
    parts = {
        p: n for p, n in tokens.items() if category_of(p) in ("system_prompt", "skill_loading")
    }
    if sum(parts.values()) >= HEAVY_SYSTEM_SHARE * week.prompt_tokens > 0:
        skills = sum(n for part, n in parts.items() if category_of(part) == "skill_loading")
        facts = {
            "pct": _pct(sum(parts.values()), week.prompt_tokens),
            "skills_pct": _pct(skills, week.prompt_tokens),
        }
        yield Finding(
            "system:prompt", Change(trimmed=frozenset(parts)), facts, week.places_of(week.calls)
        )


def runaway_turns(week: Week) -> Iterator[Finding]:
    answered = [
        c for c in week.calls if c.entry.purpose == MAIN and not c.entry.flags & Flag.FAILED
    ]
    if long := [call for call in answered if call.entry.step == RUNAWAY_STEPS]:
        facts = {"turns": len(long), "longest": max(call.entry.step or 0 for call in answered)}
        yield Finding(
            "turns:runaway", Change(most_steps=ADVISED_STEPS), facts, week.places_of(long)
        )


def heavy_tool_results(week: Week) -> Iterator[Finding]:
    results = Counter(
        {p: n for p, n in week.spending.tokens.items() if category_of(p) == "tool_results"}
    )
    if results.total() >= HEAVY_RESULTS_SHARE * week.prompt_tokens > 0:
        sizes = [n for call in week.calls for part, n in call.split.new.items() if part in results]
        # The loosest cap that takes a quarter off them.
        effective = (
            cap for cap in RESULT_CAPS if sum(max(0, n - cap) for n in sizes) >= sum(sizes) / 4
        )
        cap = next(effective, RESULT_CAPS[-1])
        facts = {
            "pct": _pct(results.total(), week.prompt_tokens),
            "tools": [part.removeprefix(RESULT) for part, _ in results.most_common(3)],
            "cap": cap,
        }
        yield Finding(
            "results:tools", Change(result_cap_tokens=cap), facts, week.places_of(week.calls)
        )


def cache_misses(week: Week) -> Iterator[Finding]:
    by_cause: defaultdict[str, list[SplitCall]] = defaultdict(list)
    for calls in _caching_routes(week).values():
        for call in calls:
            if call.split.missed_tokens(call.entry):
                by_cause[call.split.miss_cause(call.entry)].append(call)
    by_cause.pop("other", None)
    for cause, calls in by_cause.items():
        cost_nano = sum(call.miss_cost_nano() for call in calls)
        if len(calls) >= LEAST_MISSES and cost_nano >= MISS_COST_SHARE * week.cost_nano > 0:
            claude = cause == "pause" and any(
                "claude" in week.routes[c.entry.route].model for c in calls
            )
            change = Change(long_cache=True) if claude else Change(cured_misses=frozenset([cause]))
            facts = {"misses": len(calls), "cost_nano": round(cost_nano), "long_cache": claude}
            yield Finding(f"miss:{cause}", change, facts, week.places_of(calls))


def expensive_side_calls(week: Week) -> Iterator[Finding]:
    dear = [
        call
        for call in (*week.calls, *week.side_calls)
        if call.entry.purpose not in (MAIN, "tray_analysis")
        and (not call.quote.rates or call.quote.rates.input >= EXPENSIVE_INPUT_RATE)
    ]
    for target in ("reviews", "tasks"):
        calls = [call for call in dear if (call.entry.purpose == REVIEW) == (target == "reviews")]
        cost_nano = sum(call.entry.cost_nano for call in calls)
        if cost_nano >= SIDE_COST_SHARE * week.cost_nano > 0:
            route = week.routes[max(calls, key=lambda call: call.entry.cost_nano).entry.route]
            cheap = CHEAP_MODELS.get(route.provider, "") if target == "tasks" else ""
            purposes = sorted({call.entry.purpose for call in calls})
            halved = Change(halved=frozenset(f"purpose:{purpose}" for purpose in purposes))
            facts = {
                "cost_nano": cost_nano,
                "model": route.model,
                "cheap": cheap,
                "purposes": purposes,
            }
            change = Change(side_model=cheap) if cheap else halved
            yield Finding(f"side:{target}", change, facts, week.places_of(calls))


def costly_job(week: Week) -> Iterator[Finding]:
    in_cash = any(call.job and call.entry.cost_nano for call in week.calls)
    sizes: Counter[str] = Counter()
    for call in week.calls:
        sizes[call.job] += call.entry.cost_nano if in_cash else call.entry.usage.total_tokens
    for job in filter(None, sizes):
        usual = median([size for other, size in sizes.items() if other not in ("", job)] or [0])
        if usual and sizes[job] >= max(JOB_FACTOR * usual, JOB_SHARE * sizes.total()):
            places = week.places_of([call for call in week.calls if call.job == job])
            facts = {"times": round(sizes[job] / usual), "pct": _pct(sizes[job], sizes.total())}
            yield Finding(f"job:{job}", Change(halved=frozenset([f"job:{job}"])), facts, places)


DETECTORS: tuple[Callable[[Week], Iterator[Finding]], ...] = (
    unused_schemas,
    low_cache_hit,
    heavy_system_prompt,
    runaway_turns,
    heavy_tool_results,
    cache_misses,
    expensive_side_calls,
    costly_job,
)


def _by_time(week: Week) -> list[SplitCall]:
    return sorted(week.calls, key=lambda call: call.entry.at)


def _caching_routes(week: Week) -> dict[int, list[SplitCall]]:
    """The main calls of each route that reports caching."""
    by_route: defaultdict[int, list[SplitCall]] = defaultdict(list)
    for call in week.calls:
        if call.entry.purpose == MAIN and call.entry.usage.prompt_tokens:
            by_route[call.entry.route].append(call)
    return {
        route: calls
        for route, calls in by_route.items()
        if any(call.entry.cache_read_tokens or call.entry.cache_write_tokens for call in calls)
    }


def _pct(part: float, whole: float) -> int:
    return round(100 * part / whole)
