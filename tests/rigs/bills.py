"""Providers' exports for a list of calls, written without the product's code."""

from collections import defaultdict
from datetime import UTC, datetime
from random import Random
from typing import NamedTuple

from tests.rigs.sources import DAY, NOON

KINDS = ("input", "cache_read", "cache_write", "output")
RATES = (2, 0.2, 2.5, 10)
ROUTES = {
    "openrouter": {"provider": "openrouter", "endpoint": "openrouter.ai"},
    "anthropic": {"provider": "anthropic", "endpoint": "api.anthropic.com"},
    "openai": {"provider": "openai-api", "endpoint": "api.openai.com"},
}


class Call(NamedTuple):
    at: float
    tokens: tuple
    model: str = "house-4.5"
    rates: tuple = RATES

    @property
    def costs(self):
        return [count * rate / 1e6 for count, rate in zip(self.tokens, self.rates, strict=True)]

    @property
    def usd(self):
        return sum(self.costs)


def week_of_calls(seed=1, days=6):
    random = Random(seed)
    sizes = ((20_000, 90_000), (100_000, 900_000), (10_000, 50_000), (5000, 40_000))
    return [
        Call(NOON - day * DAY + hour * 3600, tuple(random.randint(*size) for size in sizes))
        for day in range(1, days + 1)
        for hour in (-11.5, -4, 3, 11.5)
    ]


def _time(at, form="%Y-%m-%d"):
    return datetime.fromtimestamp(at, UTC).strftime(form)


def _days(calls):
    groups = defaultdict(list)
    for call in calls:
        groups[int(call.at // DAY * DAY), call.model].append(call)
    for (at, model), alike in sorted(groups.items()):
        tokens = [sum(column) for column in zip(*(call.tokens for call in alike), strict=True)]
        costs = [sum(column) for column in zip(*(call.costs for call in alike), strict=True)]
        yield at, model, len(alike), tokens, costs


def openrouter_generations(calls):
    yield (
        "generation_id,created_at,cost_total,tokens_prompt,tokens_completion,tokens_cached,"
        "model_permaslug"
    )
    for number, call in enumerate(calls):
        _input, read, _written, output = call.tokens
        yield (
            f"gen-{number},{_time(call.at + 4, '%Y-%m-%d %H:%M:%S.916')},{call.usd:.6f},"
            f"{sum(call.tokens) - output},{output},{read},maker/{call.model}-20260616"
        )


def openrouter_days(calls):
    yield "Date,Slug,Usage,BYOK Usage,Requests,Prompt Tokens,Completion Tokens,Reasoning Tokens"
    for at, model, count, (*prompt, output), costs in _days(calls):
        yield f"{_time(at)},maker/{model},{sum(costs):.6f},0,{count},{sum(prompt)},{output},0"


def anthropic_cost(calls):
    yield "usage_date_utc,model,workspace,context_window,token_type,cost_usd,cost_type"
    kinds = ("input_no_cache", "input_cache_read", "input_cache_write_5m", "output")
    for at, model, _count, _tokens, costs in _days(calls):
        name = model.replace("-", " ").title()
        for kind, usd in zip(kinds, costs, strict=True):
            yield f"{_time(at)},{name},--,≤ 200k,{kind},{usd:.2f},token"


def anthropic_tokens(calls):
    yield (
        "usage_date_utc,model_version,usage_input_tokens_no_cache,usage_input_tokens_cache_read,"
        "usage_input_tokens_cache_write_5m,usage_output_tokens"
    )
    for at, model, _count, tokens, _costs in _days(calls):
        yield f"{_time(at)},{model},{','.join(map(str, tokens))}"


def _bucket(at):
    form = "%Y-%m-%dT%H:%M:%S"
    return f"{at},{at + DAY},{_time(at, form)}+00:00,{_time(at + DAY, form)}"


def openai_cost(calls):
    yield (
        "start_time,end_time,start_time_iso,end_time_iso,amount_value,amount_currency,quantity,"
        "line_item"
    )
    kinds = ("input", "cached input", "cache writes", "output")
    for at, model, _count, tokens, costs in _days(calls):
        yield f"{_bucket(at)},0E-6176,usd,,"
        for kind, count, usd in zip(kinds, tokens, costs, strict=True):
            yield f'{_bucket(at)},{usd:.9f},usd,{count}.0,"{model}-2025-08-07, {kind}"'


def openai_usage(calls):
    yield (
        "start_time,end_time,start_time_iso,end_time_iso,num_model_requests,model,input_tokens,"
        "output_tokens,input_cached_tokens,input_cache_write_tokens"
    )
    for at, model, count, (fresh, read, written, output), _costs in _days(calls):
        prompt = fresh + read + written
        yield f"{_bucket(at)},{count}.0,{model},{prompt}.0,{output}.0,{read}.0,{written}.0"


WITH_COSTS = (openrouter_generations, openrouter_days, anthropic_cost, openai_cost)
EXPORTS = (*WITH_COSTS, anthropic_tokens, openai_usage)


def record(tray, export, calls, **fields):
    journal, route = tray.journal(), ROUTES[export.__name__.partition("_")[0]]
    for call in calls:
        usage = {"usage": (*call.tokens, 0), **fields}
        journal.call(at=call.at, model=call.model, **route, **usage)


def save(tray, export, calls):
    path = tray.folder / "bill.csv"
    path.write_text("\n".join(export(calls)) + "\n", encoding="utf-8")
    return path
