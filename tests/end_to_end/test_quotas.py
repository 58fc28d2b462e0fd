import json
import sys
import time
from datetime import UTC, datetime

import pytest

from tests.rigs.accounts import AccountServer, token
from tests.rigs.hermes import RealHermes, mentions, releases, wait_until
from tests.rigs.sources import Journal

pytestmark = [pytest.mark.end_to_end, pytest.mark.parametrize("version", releases("0.19.0"))]
KEY = {"limit": 20, "limit_remaining": 15, "limit_reset": "monthly", "usage": 58.2}
OPENROUTER = {
    "/router/credits": {"data": {"total_credits": 100, "total_usage": 58.2}},
    "/router/key": {"data": KEY | {"usage_daily": 1.25, "usage_weekly": 3, "usage_monthly": 5}},
}
# Hermes has Anthropic's address built in, so a plugin of the test's turns it to the mock.
REDIRECT = """
import httpx

def register(ctx):
    get = httpx.Client.get
    httpx.Client.get = lambda self, url, **options: get(
        self, str(url).replace("https://api.anthropic.com", "{address}"), **options
    )
"""
PROVIDER = """
from datetime import UTC, datetime

from providers import register_provider
from providers.base import ProviderProfile

class Acme(ProviderProfile):
    def fetch_account_usage(self, **_):
        from agent.account_usage import AccountUsageSnapshot, AccountUsageWindow

        windows = (AccountUsageWindow("Monthly", 30),)
        return AccountUsageSnapshot("acme", "test", datetime.now(UTC), windows=windows)

register_provider(Acme(name="acme"))
"""


def iso(at):
    return datetime.fromtimestamp(at, UTC).isoformat()


def use_openrouter(hermes, server, folder, key):
    model = {"provider": "openrouter", "default": "a/b"}
    config = json.loads((hermes.home / "config.yaml").read_bytes()) | {"model": model}
    hermes.put(f"{folder}/config.yaml", json.dumps(config, indent=1))
    variables = f"OPENROUTER_API_KEY={key}\nOPENROUTER_BASE_URL={server.address}/router\n"
    hermes.put(f"{folder}/.env", variables)


def test_windows_and_balances_of_all_four_providers_arrive(tmp_path, version):
    now = round(time.time())
    answers = OPENROUTER | {
        "/api/codex/usage": {
            "rate_limit": {
                "primary_window": {"used_percent": 82, "reset_at": now + 7200},
                "secondary_window": {"used_percent": 10, "reset_at": now + 200_000},
            }
        },
        "/api/oauth/usage": {
            "five_hour": {"utilization": 1.0, "resets_at": iso(now + 3600)},
            "seven_day": {"utilization": 35.0, "resets_at": iso(now + 100_000)},
        },
        "/api/oauth/account": {
            "subscription": {
                "monthly_credits": 20,
                "credits_remaining": 12,
                "current_period_end": iso(now + 900_000),
            },
            "paid_service_access": {"paid_access": True, "total_usable_credits": 1012.5},
        },
    }
    config = {"plugins": {"enabled": ["redirect"]}}
    with (
        AccountServer(answers) as server,
        RealHermes(tmp_path, version=version, config=config) as hermes,
    ):
        use_openrouter(hermes, server, ".hermes", "sk-or-one")
        hermes.put(".hermes/plugins/redirect/plugin.yaml", "name: redirect\n")
        hermes.put(".hermes/plugins/redirect/__init__.py", REDIRECT.format(address=server.address))
        tokens = {"access_token": token("me"), "refresh_token": "r"}
        logins = {
            "openai-codex": {"tokens": tokens},
            "nous": tokens | {"expires_at": iso(now + 9000)},
        }
        logins["nous"]["portal_base_url"] = server.address
        hermes.put(".hermes/auth.json", json.dumps({"version": 1, "providers": logins}))
        hermes.environment |= {
            "HERMES_CODEX_BASE_URL": server.address,
            "HERMES_PORTAL_BASE_URL": server.address,
            "ANTHROPIC_TOKEN": "sk-ant-oat01-mock",
        }
        hermes.tray("connect")
        journal = Journal(hermes.home)
        for provider in ("openai-codex", "anthropic", "nous", "deepseek"):
            journal.call(at=time.time(), provider=provider)
        answer = hermes.tray("budget", "quota", "--refresh", "--json")
        limits = hermes.tray("status", "--json")["limits"]
    assert answer["problems"] == []
    assert {
        (one["provider"], one["name"]): (one["used_pct"], one["remaining_usd"]) for one in limits
    } == {
        ("openai-codex", "Session"): (82, None),
        ("openai-codex", "Weekly"): (10, None),
        ("anthropic", "Current session"): (1, None),
        ("anthropic", "Current week"): (35, None),
        ("openrouter", "API key quota"): (25, 15),
        ("openrouter", "credits"): (None, 41.8),
        ("nous", "Subscription"): (40, 12),
        ("nous", "credits"): (None, 1012.5),
    }
    assert {q["name"]: q["spent_usd"] for q in answer["quotas"] if q["spent_usd"]} == {
        "Key use total": 58.2,
        "Key use today": 1.25,
        "Key use this week": 3,
        "Key use this month": 5,
    }


def test_the_collector_asks_each_account_once_and_a_refusal_is_shown(tmp_path, version):
    with AccountServer(dict(OPENROUTER)) as server, RealHermes(tmp_path, version=version) as hermes:
        for folder, key in (("", "one"), ("/profiles/same", "one"), ("/profiles/work", "two")):
            use_openrouter(hermes, server, f".hermes{folder}", f"sk-or-{key}")
        hermes.tray("connect", "--ask-quota")
        with hermes.start(sys.executable, "-m", "tray_app", "collect") as collector:
            try:
                wait_until(lambda: ("/router/key", "Bearer sk-or-two") in server.asked, 120)
                wait_until(lambda: hermes.tray("status", "--json")["limits"])
            finally:
                collector.terminate()
        asked = [key for path, key in server.asked if path == "/router/credits"]
        assert asked == ["Bearer sk-or-one", "Bearer sk-or-two"]
        server.answers["/router/credits"] = 401
        shown = hermes.tray("budget", "quota", "--refresh")
    assert "OpenRouter (work): The provider could not be asked (HTTP 401)." in shown
    assert "$41.80" in shown
    assert b"sk-or" not in b"".join(p.read_bytes() for p in tmp_path.glob("tray/**/ledger.db*"))


def test_any_provider_that_hermes_can_ask_is_covered(tmp_path, version):
    if not mentions(version, "providers", "def fetch_account_usage"):
        pytest.skip("this release asks only the providers that it has built in")
    with RealHermes(tmp_path, version=version) as hermes:
        folder = ".hermes/plugins/model-providers/acme"
        hermes.put(f"{folder}/plugin.yaml", "name: acme\nkind: model-provider\n")
        hermes.put(f"{folder}/__init__.py", PROVIDER)
        hermes.tray("connect")
        Journal(hermes.home).call(at=time.time(), provider="acme")
        (limit,) = hermes.tray("budget", "quota", "--refresh", "--json")["limits"]
    assert (limit["provider"], limit["name"], limit["used_pct"]) == ("acme", "Monthly", 30)


def test_under_host_isolation_the_cause_is_named(tmp_path, version):
    if not mentions(version, "hermes_cli", "plugins.isolation"):
        pytest.skip("this release has no host isolation")
    config = {"plugins": {"isolation": "host"}}
    with RealHermes(tmp_path, version=version, config=config) as hermes:
        hermes.tray("connect")
        Journal(hermes.home).call(at=time.time(), provider="openrouter")
        words = ("-m", "tray_app", "budget", "quota", "--refresh")
        done = hermes.run(*words, program=sys.executable)
    assert done.returncode != 0
    assert "plugins.isolation: host" in done.stderr
