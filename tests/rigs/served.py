"""Compares the app's totals with what the mock model server served."""

import pytest

COLUMNS = {
    "input_tokens": "fresh",
    "cache_read_tokens": "cache_read",
    "cache_write_tokens": "cache_write",
    "output_tokens": "output",
}


def assert_equals_served(total, served, charged=None):
    usages = [request["usage"] for request in served if "usage" in request]
    expected = {ours: sum(usage[mocks] for usage in usages) for ours, mocks in COLUMNS.items()}
    expected["calls"] = len(served)
    expected["failed_calls"] = sum(request["status"] != 200 for request in served)
    counted = {name: total[name] for name in expected}
    assert counted == expected, f"counted {counted}, served {expected}"
    if charged is not None:
        assert total["billed_usd"] == pytest.approx(sum(r["usage"]["cost"] for r in charged))


def main_calls(served):
    return [request for request in served if request["tool_count"] and "usage" in request]
