"""What a failed Hermes command said last, without the keys that it may have quoted."""

import re
import subprocess
from collections.abc import Mapping

from tray_app.domain.i18n import _

REASON_CHARS = 300
_HIDDEN = "…"
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_NAMED_SECRET = re.compile(
    r"""(?:(?:key|token|secret|password)["']?[ \t]*[:=][ \t]*["']?|bearer )([^\s"',]{4,})""",
    re.IGNORECASE,
)
# A URL's user and query, and any long word with a digit in it.
_LOOKS_SECRET = re.compile(r"(?<=://)[^/\s]+(?=@)|(?<=\?)\S+=\S+|(?=[\w+-]*\d)[\w+-]{20,}")


def failure_reason(
    done: "subprocess.CompletedProcess[bytes]", environment: Mapping[str, str]
) -> str:
    status = _("exit status {code}").format(code=done.returncode)
    output = _COLOUR.sub("", (done.stderr.strip() or done.stdout).decode("utf-8", "replace"))
    lines = [line for line in output.splitlines() if re.search(r"\w", line)]
    if not lines:
        return status
    # A traceback and an argument error both end with the cause.
    reason = lines[-1]
    for secret in sorted(_secrets(reason, environment), key=len, reverse=True):
        reason = reason.replace(secret, _HIDDEN)
    reason = _LOOKS_SECRET.sub(_HIDDEN, reason[: 10 * REASON_CHARS]).strip()[:REASON_CHARS]
    return f"{status}: {''.join(filter(str.isprintable, reason))}"


def _secrets(reason: str, environment: Mapping[str, str]) -> set[str]:
    sources = [reason, *(f"{name}={value}" for name, value in environment.items())]
    return set(_NAMED_SECRET.findall("\n".join(sources)))
