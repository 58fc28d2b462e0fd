"""How soon the alarms catch planted runaways, and how often they cry wolf, over seeded months."""

import os
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from tests.rigs.month import play_month
from tests.rigs.tray import Tray

MONTHS = 20


def run(seed):
    os.environ["TZ"] = "UTC"
    time.tzset()
    months = []
    for one in range(1000 * seed, 1000 * seed + MONTHS):
        with tempfile.TemporaryDirectory() as folder, closing(Tray(Path(folder))) as tray:
            months.append(play_month(tray, one))
    report(months)


def report(months):
    runaways = [runaway for month in months for runaway in month.runaways]
    print("| Runaway | Planted | Caught | In time | By the median turn | Most spent |")
    print("|---|---|---|---|---|---|")
    for kind in (*dict.fromkeys(runaway.kind for runaway in runaways), "all"):
        found = [runaway for runaway in runaways if kind in (runaway.kind, "all")]
        caught = [one.spent_usd for one in found if one.spent_usd < float("inf")]
        in_time = sum(one.is_in_time for one in found)
        by_median = sum(one.spent_usd < max(5, 5 * one.median_usd) for one in found)
        cells = (kind, len(found), len(caught), in_time, by_median, f"${max(caught):.2f}")
        print("|", " | ".join(map(str, cells)), "|")
    counts = [len(month.false_alarms) for month in months]
    print(f"\nFalse alarms after the first week: {sum(counts) / len(counts):.2f} a month.")
    print("Months by their count:", dict(sorted(Counter(counts).items())))
    spends = [month.healthy_usd for month in months]
    print(f"A month's healthy use costs ${min(spends):.0f} to ${max(spends):.0f}.")
