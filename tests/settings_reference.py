"""Rewrites the table that ends docs/settings.md: python -m tests.settings_reference"""

import json
from pathlib import Path

from tray_app.system.settings import ALL

PAGE = Path(__file__).parents[1] / "docs" / "settings.md"
HEADER = "| Key | Default | Values | Meaning |\n|---|---|---|---|\n"


def table():
    rows = (
        f"| `{s.key}` | `{json.dumps(s.default)}` | {s.allowed} | {s.description} |\n" for s in ALL
    )
    return HEADER + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(PAGE.read_text("utf-8").partition(HEADER)[0] + table(), "utf-8")
