"""The check that needs no file: OpenRouter tells what each key has used."""

from datetime import date
from typing import NamedTuple

from tray_app.domain.bills.records import UTC_ZONE
from tray_app.domain.days import DayRange
from tray_app.domain.prices import NANO_PER_USD
from tray_app.ledger.quotas import stored_quotas
from tray_app.service.features.bills.check import BillCheck, check_bill
from tray_app.service.features.bills.reading import total_bill
from tray_app.service.workspace import Workspace
from tray_app.system import settings

PROVIDER = "openrouter"
# The key's figure is in cents, and may lag behind the last calls.
AGREES_WITHIN_SHARE, AGREES_WITHIN_NANO = 0.02, NANO_PER_USD // 20


class KeyUse(NamedTuple):
    check: BillCheck
    asked_at: float

    @property
    def agrees(self) -> bool:
        billed, ledger = self.check.comparison.billed_nano, self.check.comparison.ledger_nano
        return abs(billed - ledger) <= max(AGREES_WITHIN_NANO, AGREES_WITHIN_SHARE * billed)


def check_key_use(workspace: Workspace) -> KeyUse | None:
    """Over the longest period that the keys report, and only up to the moment of asking."""
    if not workspace.settings[settings.ASK_QUOTA]:
        return None
    now = workspace.now()
    today = UTC_ZONE.day_of(now)
    first_days = {
        "Key use this month": DayRange.named("month", today).first,
        "Key use this week": today - date.fromordinal(today).weekday(),
        "Key use today": today,
    }
    # A remote may share a key with this machine, and its reading would count that key twice.
    readings = [
        quota
        for quota in stored_quotas(workspace.ledger.db)
        if quota.provider == PROVIDER and quota.is_current(now) and not quota.is_remote
    ]
    for name, first in sorted(first_days.items(), key=lambda period: period[1]):
        if keys := [quota for quota in readings if quota.name == name]:
            nano = round(sum(quota.spent or 0 for quota in keys) * NANO_PER_USD)
            asked_at = max(quota.at for quota in keys)
            bill = total_bill(PROVIDER, nano, DayRange(first=first, last=today))
            return KeyUse(check=check_bill(workspace, bill, until=asked_at), asked_at=asked_at)
    return None
