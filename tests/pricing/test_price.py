import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

CASES = json.loads((Path(__file__).parents[1] / "fixtures" / "price-cases.json").read_bytes())


def price(tray, provider, model, url="", at="2026-10-14T12:00:00Z", prompt=100_000):
    route = ("--provider", provider, "--model", model, "--base-url", url)
    return tray("price", *route, "--at", at, "--input", prompt, "--output", 0)


def cache(tray, provider, model, **cost):
    catalogue = {provider: {"models": {model: {"cost": cost}}}}
    (tray.home / "models_dev_cache.json").write_text(json.dumps(catalogue))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_worked_prices(bare_tray, case):
    result = bare_tray(
        *("price", "--provider", case["provider"], "--base-url", case["base_url"]),
        *("--model", case["model"], "--at", case["at"], "--cache-ttl", case.get("cache_ttl", "5m")),
        *("--input", case["fresh_input"], "--cache-read", case["cache_read"]),
        *("--cache-write", case["cache_write"], "--output", case["output"]),
    )
    cash, listed = (
        case[key] and float(case[key]) for key in ("expected_cash_usd", "expected_list_usd")
    )
    assert (result["kind"], result["cost_usd"], result["list_usd"]) == (case["kind"], cash, listed)
    assert result["source"]


@pytest.mark.parametrize(
    ("at", "usd"),
    [
        *(("2026-10-14T00:59", 0.66), ("2026-10-14T01:00", 1.32), ("2026-10-14T04:00", 0.66)),
        *(("2026-10-14T06:00", 1.32), ("2026-10-14T10:00", 0.66), ("2026-07-15T02:00", 0.435)),
        *(("2026-08-16T15:59", 0.435), ("2026-08-16T16:00", 0.66), ("2026-08-22T02:00", 1.32)),
    ],
)
def test_peak_hours_are_in_utc(bare_tray, zone, at, usd):
    zone("Asia/Kolkata")
    assert (
        price(bare_tray, "deepseek", "deepseek-v4-pro", at=at + "Z", prompt=10**6)["cost_usd"]
        == usd
    )


@pytest.mark.parametrize(
    ("provider", "url", "model", "kind"),
    [
        ("custom", "http://localhost:11434/v1", "gpt-oss:120b-cloud", "metered"),
        ("custom", "http://localhost:4000", "claude-sonnet-4-6", "unpriced"),
        ("custom", "http://100.64.1.2:8000/v1", "qwen3-claude-distill", "local"),
        ("custom:lab", "http://host.docker.internal:8080", "gemma-4", "local"),
        ("custom", "http://[::1]:8080", "llama", "local"),
        ("custom", "https://api.openai.com.example.com/v1", "gpt-5.4", "unpriced"),
        ("custom", "https://api.kimi.com/coding", "kimi-k2.6", "plan"),
        ("stepfun", "", "step-3.5-flash", "plan"),
        ("stepfun", "https://api.stepfun.ai/v1", "step-3.5-flash", "metered"),
        ("xai-oauth", "https://api.x.ai/v1", "grok-4.3", "plan"),
        ("opencode-zen", "https://opencode.ai/zen/go/v1", "glm-5.2", "plan"),
        ("anthropic", "", "claude-sonnet-4-6-nonesuch", "unpriced"),
        ("moa", "moa://local", "closed", "unpriced"),
    ],
)
def test_route_kinds(bare_tray, provider, url, model, kind):
    assert price(bare_tray, provider, model, url)["kind"] == kind


def test_a_route_that_was_a_plan_is_priced_by_its_date(bare_tray):
    result = price(bare_tray, "copilot", "claude-sonnet-4.6", at="2026-05-31T12:00Z")
    assert (result["kind"], result["cost_usd"], result["list_usd"]) == ("plan", 0, 0.3)


def test_a_borrowed_rate_says_from_whom(bare_tray):
    result = price(bare_tray, "nous", "anthropic/claude-opus-4.8")
    assert (result["cost_usd"], result["borrowed_from"]) == (0.5, "openrouter")
    assert result["source"].startswith("borrowed from openrouter")


def test_the_users_price_beats_hermes_cache_which_beats_the_table(bare_tray):
    cache(bare_tray, "anthropic", "claude-haiku-4-5", input=7, output=9)
    result = price(bare_tray, "anthropic", "claude-haiku-4-5")
    assert (result["source_id"], result["rates"]["cache_read"]) == ("live", 7)
    bare_tray.price_house("claude-haiku-4-5")
    assert price(bare_tray, "anthropic", "claude-haiku-4-5")["cost_usd"] == 0.2


def test_a_source_that_knows_the_date_or_tier_beats_a_flat_figure(bare_tray):
    cache(bare_tray, "openai", "gpt-5.6-sol", input=4, output=20)
    assert price(bare_tray, "openai-api", "gpt-5.6-sol", at="2026-12-15")["cost_usd"] == 0.5
    cache(bare_tray, "openai", "gpt-5.4", input=2.5, output=15)
    assert price(bare_tray, "openai-api", "gpt-5.4", prompt=300_000)["cost_usd"] == 1.5


def test_a_cached_price_that_the_history_has_never_seen_is_a_new_one(bare_tray):
    cache(bare_tray, "openai", "gpt-5.6-sol", input=3, output=12)
    assert price(bare_tray, "openai-api", "gpt-5.6-sol", at="2027-01-01")["cost_usd"] == 0.3
    assert price(bare_tray, "openai-api", "gpt-5.6-sol", at="2026-08-01")["cost_usd"] == 0.5


def test_openrouters_cache_is_per_token_and_its_placeholders_are_no_price(bare_tray):
    listing = {"a/b": {"pricing": {"prompt": "0.000003", "completion": "0.00001"}}}
    listing["a/auto"] = {"pricing": {"prompt": "-1", "completion": "-1"}}
    (bare_tray.home / "cache").mkdir()
    (bare_tray.home / "cache" / "openrouter_model_metadata.json").write_text(json.dumps(listing))
    assert [price(bare_tray, "openrouter", m)["cost_usd"] for m in listing] == [0.3, None]


def test_the_script_makes_a_table_from_a_catalogue(tmp_path):
    source, table = tmp_path / "api.json.gz", tmp_path / "table.tsv"
    lab = {
        "api": "https://api.lab.example/v1",
        "models": {"M": {"cost": {"input": 1, "output": 2}}},
    }
    source.write_bytes(gzip.compress(json.dumps({"lab": lab}).encode()))
    command = [sys.executable, "-m", "tray_app.pricing.compile_table", source, "--output", table]
    subprocess.run(command, check=True)
    lines = table.read_text().splitlines()
    assert lines[0] == '@host\tapi.lab.example\t"lab"'
    assert lines[2:] == ['lab\tm\t["models.dev",[[0,[[0,1.0,2.0]]]]]']


@pytest.mark.parametrize(
    ("options", "cost_usd", "named"),
    [
        (("--tier", "Fast", "--region", "US"), 1.1, "fast tier, region US"),
        (("--tier", "standard", "--region", "global"), 0.5, "models.dev"),
        (("--tier", "flex"), None, "no rate is known, flex tier"),
    ],
)
def test_a_tier_and_a_region_change_the_rate_and_show_in_its_source(
    bare_tray, options, cost_usd, named
):
    route = ("--provider", "anthropic", "--model", "claude-opus-5")
    result = bare_tray("price", *route, "--input", 100_000, "--output", 0, *options)
    assert result["cost_usd"] == cost_usd
    assert named in result["source"]


@pytest.mark.parametrize(("day", "cost_usd"), [("01", 0.066), ("07", 0.066), ("08", 0.132)])
def test_deepseek_has_no_peak_hours_in_the_national_day_holiday(bare_tray, day, cost_usd):
    at = f"2026-10-{day}T02:00:00Z"
    assert price(bare_tray, "deepseek", "deepseek-v4-pro", at=at)["cost_usd"] == cost_usd
