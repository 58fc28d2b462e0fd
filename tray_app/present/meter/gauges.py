"""What is left, as labelled bars: of a limit, of the context, and of the cache's time."""

from collections.abc import Sequence
from typing import NamedTuple

from tray_app.domain.agents import Cache, Context
from tray_app.domain.i18n import _, ngettext
from tray_app.domain.limits import Limit
from tray_app.present import formats
from tray_app.present.formats import Money
from tray_app.present.limits import limit_name, limit_text, limit_tone
from tray_app.present.table import WARNING

COMPRESSES_SOON_CALLS = 3
# Further off than this, the growth of ten calls says little.
FURTHEST_FORECAST_CALLS = 200


class Gauge(NamedTuple):
    name: str
    text: str
    share: float | None = None
    """None draws no bar."""
    mark: float | None = None
    tone: str = ""
    hint: str = ""


def tightest(limits: Sequence[Limit], most: int) -> list[Limit]:
    """Those nearest their end, in the order given, so that bars keep their places."""
    ranked = sorted(limits, key=lambda limit: (not limit_tone(limit), -(limit.used_pct or 0)))
    return [limit for limit in limits if limit in ranked[:most]]


def limit_gauge(limit: Limit, money: Money, now: float) -> Gauge:
    hints = [_("As of {time} ago.").format(time=formats.span(max(0, now - limit.as_of)))]
    if limit.elapsed_pct is not None:
        hints.append(_("The mark shows how much of the period has passed."))
    return Gauge(
        name=limit_name(limit),
        text=limit_text(limit, money, now),
        share=None if limit.used_pct is None else limit.used_pct / 100,
        mark=None if limit.elapsed_pct is None else limit.elapsed_pct / 100,
        tone=limit_tone(limit),
        hint="\n".join(hints),
    )


def limit_line(limit: Limit, money: Money, now: float) -> str:
    return f"{limit_name(limit)}: {limit_text(limit, money, now)}"


def context_gauge(context: Context) -> Gauge:
    used, limit = formats.compact(context.tokens), context.limit
    if not limit:
        text, hint = _("{n} tokens").format(n=used), _("Hermes did not report the model's limit.")
        return Gauge(name=_("Context"), text=text, hint=hint)
    parts = [_("{used} of {limit}").format(used=used, limit=formats.compact(limit))]
    calls, compress_at = context.calls_until_compression, context.compress_at
    if calls == 0:
        parts.append(_("compresses next"))
    elif calls is not None and calls <= FURTHEST_FORECAST_CALLS:
        text = ngettext("compresses in about {n} call", "compresses in about {n} calls", calls)
        parts.append(text.format(n=calls))
    elif compress_at:
        parts.append(_("compresses at {n}").format(n=formats.compact(compress_at)))
    hint = _("The last prompt. At the mark, Hermes compresses the conversation.")
    return Gauge(
        name=_("Context"),
        text=" · ".join(parts),
        share=context.tokens / limit,
        mark=compress_at / limit if compress_at else None,
        tone=WARNING if calls is not None and calls <= COMPRESSES_SOON_CALLS else "",
        hint=hint if compress_at else "",
    )


def cache_gauge(cache: Cache, money: Money, now: float) -> Gauge:
    is_warm = cache.warm_until > now
    warmth = _("warm for {time}").format(time=formats.span(max(0, cache.warm_until - now)))
    parts, hint = [warmth if is_warm else _("cold")], ""
    if cache.cold_call_nano is not None:
        cold, warm = money(cache.cold_call_nano), money(cache.warm_call_nano)
        text = _("a cold call {cost}") if is_warm else _("next call {cost}")
        parts.append(text.format(cost=cold))
        hint = _("The next prompt costs about {warm} while the cache is warm, and {cold} after.")
        hint = hint.format(warm=warm, cold=cold)
    return Gauge(name=_("Cache"), text=" · ".join(parts), hint=hint)
