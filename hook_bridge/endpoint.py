"""What is kept of a base URL. The app runs this same file on the URLs in Hermes' database."""

from __future__ import annotations

from functools import lru_cache
from urllib.parse import urlsplit

# Other path parts, the user name and the query can hold keys and account ids.
ROUTE_DECIDING_PARTS = frozenset({"coding", "step_plan", "plan", "zen", "go", "codex"})


@lru_cache(maxsize=256)
def endpoint_of(base_url: str) -> str:
    """Return `host[:port][/part...]`, or "" for anything that is not a URL."""
    try:
        url = urlsplit(base_url.strip() if "//" in base_url else f"//{base_url.strip()}")
        host, port = url.hostname or "", url.port
    except ValueError:
        return ""
    if not host:
        return ""
    address = f"[{host}]" if ":" in host else host
    if port not in (None, 80, 443):
        address += f":{port}"
    parts = [part for part in url.path.lower().split("/") if part in ROUTE_DECIDING_PARTS]
    return "/".join([address, *parts])
