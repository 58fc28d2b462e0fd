import pytest

from tests.rigs.sources import DAY, NOON
from tray_app.domain.quotas import quotas_in


def test_quota_comes_from_each_providers_headers():
    headers = {
        "x-ratelimit-limit-tokens": "1000",
        "x-ratelimit-remaining-tokens": "250",
        "x-ratelimit-reset-tokens": "6m0.5s",
        "anthropic-ratelimit-unified-5h-utilization": "0.4",
        "anthropic-ratelimit-unified-5h-reset": "2026-10-14T13:00:00Z",
        "x-nous-credits-remaining-usd": "12.50",
    }
    quotas = quotas_in(headers, "p", NOON)
    assert [(q.name, q.used_pct, q.remaining, q.resets_at) for q in quotas] == [
        ("tokens", 75, 250, NOON + 360.5),
        ("unified-5h", 40, None, NOON + 3600),
        ("credits", None, 12.5, None),
    ]


@pytest.mark.parametrize(
    ("reset", "wait_s"),
    [
        ("30", 30),
        ("1h2m3s", 3723),
        ("250ms", 0.25),
        (f"{NOON + 60:.0f}", 60),
        (f"{(NOON + 60) * 1000:.0f}", 60),
        (f"{400 * DAY - 1}s", 400 * DAY - 1),
        (f"{400 * DAY}s", None),
        ("soon", None),
        ("", None),
    ],
)
def test_a_reset_is_a_wait_or_a_moment(reset, wait_s):
    (quota,) = quotas_in({"x-ratelimit-remaining": "0", "x-ratelimit-reset": reset}, "p", NOON)
    assert (quota.name, quota.resets_at) == ("requests", wait_s and NOON + wait_s)


@pytest.mark.parametrize(
    ("limit", "remaining", "used"),
    [("10", "0", [100]), ("0", "0", [None]), ("10", "many", []), ("10", "", [])],
)
def test_a_share_needs_a_limit_and_a_remainder(limit, remaining, used):
    headers = {"x-ratelimit-limit": limit, "x-ratelimit-remaining": remaining}
    assert [quota.used_pct for quota in quotas_in(headers, "p", NOON)] == used
