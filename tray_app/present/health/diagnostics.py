"""A report to paste into a public bug tracker: versions and states, and no name, path or amount."""

import platform
import sqlite3

from tray_app import __version__
from tray_app.present.documents import Document, document
from tray_app.present.health.checks import checks
from tray_app.service.features.health import Health
from tray_app.system.setting_kinds import Choice, Switch, Whole
from tray_app.system.settings import ALL
from tray_app.system.settings_file import Settings


def diagnostics(health: Health, values: Settings, today: int) -> Document:
    return document(
        version=__version__,
        system=f"{platform.system()} {platform.release()} {platform.machine()}",
        python=platform.python_version(),
        sqlite=sqlite3.sqlite_version,
        homes=[
            {
                "bridge": home.profile.state,
                "bridge_version": home.writer and home.writer.bridge,
                "hermes_version": home.writer and home.writer.hermes,
                "stale": bool(home.state_error),
            }
            for home in health.homes
        ],
        checks=[f"{check.id}: {check.tone}" for check in checks(health, today)],
        gaps=[notice.detail for notice in health.notices if notice.kind == "gap"],
        settings={s.key: _shown(s, values[s]) for s in ALL if values[s] != s.default},
    )


def _shown(setting: object, value: object) -> object:
    return value if isinstance(setting, Choice | Switch | Whole) else "set"
