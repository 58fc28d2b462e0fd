"""Base URLs, cut down by the bridge's own rule so that both sources name a route alike."""

import runpy
from collections.abc import Callable

from tray_app.domain.resources import bundled

endpoint_of: Callable[[str], str] = runpy.run_path(str(bundled("hook_bridge", "endpoint.py")))[
    "endpoint_of"
]
