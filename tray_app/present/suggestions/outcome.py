"""What an applied fix did, in words and as JSON."""

from tray_app.domain.i18n import N_, _
from tray_app.domain.suggestions.suggestion import OBSERVED_AFTER, Effect, Suggestion
from tray_app.present import formats
from tray_app.present.documents import Document

_MEASURES = {
    "schema_tokens_per_call": N_("Its schemas in each call: {before} → {after} tokens"),
    "system_tokens_per_call": N_(
        "System prompt and skills in each call: {before} → {after} tokens"
    ),
    "tokens_per_large_result": N_("A large result: {before} → {after} tokens"),
    "long_turns_past_limit_pct": N_("Long turns that ran past the limit: {before}% → {after}%"),
    "calls_missed_pct": N_("Calls that missed the cache: {before}% → {after}%"),
    "pauses_missed_pct": N_("Pauses that lost the cache: {before}% → {after}%"),
    "misses_per_turn": N_("Such misses in each turn: {before} → {after}"),
    "tokens_at_compression": N_("The prompt when it is compressed: {before} → {after} tokens"),
    "reviews_per_turn": N_("Reviews in each turn: {before} → {after}"),
    "input_usd_per_million": N_("US dollars for a million input tokens: {before} → {after}"),
    "runs_per_day": N_("Runs a day: {before} → {after}"),
    "reasoning_tokens_per_call": N_("Reasoning in each call: {before} → {after} tokens"),
}


def outcome_text(done: Suggestion) -> str:
    effect, observed = done.effect, done.observed_pct()
    parts = [_("Seen in your prompts")] if done.was_noticed else []
    if effect.is_telling:
        figures = {"before": _figure(effect.before), "after": _figure(effect.after)}
        parts.append(_(_MEASURES[effect.measure]).format(**figures))
    else:
        text = _("Too little to tell: {n} of {needed} comparable sessions")
        parts.append(text.format(n=effect.sessions, needed=OBSERVED_AFTER))
    parts.append(_("predicted {change}").format(change=formats.change(done.predicted_pct())))
    if observed:
        parts.append(
            _("observed {change} on the same work").format(change=formats.change(observed))
        )
    elif observed is not None:
        parts.append(_("no saving observed"))
    return " · ".join(parts)


def effect_fields(effect: Effect) -> Document | None:
    if not effect.is_telling:
        return None
    return {
        "name": effect.measure,
        "before": round(effect.before, 2),
        "after": round(effect.after, 2),
    }


def _figure(value: float) -> str:
    return formats.decimal(value, up_to=2) if value < 10 else formats.count(round(value))
