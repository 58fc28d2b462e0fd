"""The headline, and suggestions as cards and as JSON."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from tray_app.domain.entry import Flag
from tray_app.domain.i18n import N_, _
from tray_app.domain.suggestions.suggestion import DETECTOR_GATE, DONE, Suggestion
from tray_app.present import formats, wording
from tray_app.present.actions import Attention, OpenPage
from tray_app.present.documents import Document, document, rounded, totals_fields, usd
from tray_app.present.formats import Money, one_line
from tray_app.present.suggestions.findings import Words, words
from tray_app.present.suggestions.outcome import effect_fields, outcome_text
from tray_app.present.table import Cell, Column, Row, Table
from tray_app.service.features.suggestions.stored import Headline, Suggestions

if TYPE_CHECKING:
    from tray_app.service.features.suggestions.ai import Verdict

_REFUTATIONS = {
    "target": N_("its target is not in the ledger"),
    "figure": N_("a figure is not the ledger's"),
    "saving": N_("the saving is more than the target uses"),
    "plan": N_("its plan has a command that is not known to work"),
}


class Card(NamedTuple):
    suggestion: Suggestion
    words: Words
    saving: str
    method: str
    outcome: str
    """Predicted against observed, once it is done."""


def weekly(tokens: int, nano: int, money: Money) -> str:
    if nano > 0:
        return _("{amount} a week").format(amount=money.rough(nano))
    return _("{n} tokens a week").format(n=formats.compact(tokens))


def headline_text(headline: Headline, money: Money) -> str:
    if headline.top:
        saving = weekly(headline.saving_tokens, headline.saving_nano, money)
        return _("About {saving} is avoidable").format(saving=saving)
    if headline.sessions < DETECTOR_GATE:
        text = _("Suggestions need {needed} recorded sessions this week: {n} of {needed}")
        return text.format(n=headline.sessions, needed=DETECTOR_GATE)
    return _("Nothing to improve this week")


def suggestions_strip(
    headline: Headline, job_names: Mapping[str, str], money: Money
) -> Attention | None:
    if headline.top is None:
        return None
    title = words(headline.top, job_names, money).title
    return Attention(headline_text(headline, money), title, "", _("See how"), OpenPage("tokens"))


def cards(stored: Suggestions, money: Money) -> list[Card]:
    return [
        Card(
            one,
            words(one, stored.job_names, money),
            weekly(one.saving_tokens, one.saving_nano, money),
            _method(one, money),
            outcome_text(one) if one.status == DONE else "",
        )
        for one in stored.suggestions
    ]


def analysis_footer(stored: Suggestions, money: Money) -> str:
    if not stored.analysis.calls:
        return ""
    if stored.analysis.flags & Flag.NO_USAGE:
        text = _("Analysis has used at least {tokens} tokens ({cost}) this month.")
    else:
        text = _("Analysis has used {tokens} tokens ({cost}) this month.")
    return text.format(
        tokens=formats.compact(stored.analysis.total_tokens),
        cost=wording.short_cost(stored.analysis, money),
    )


def _method(one: Suggestion, money: Money) -> str:
    figures = {"tokens": formats.compact(one.saving_tokens), "amount": money(one.saving_nano)}
    if "ai" in one.facts:
        text = _(
            "{tokens} tokens and {amount} a week, as your model estimates. Score: {score} of 10."
        )
        return text.format(**figures, score=one.facts["score"])
    return _("{tokens} tokens and {amount}, replayed over your last 7 days.").format(**figures)


def suggestions_document(stored: Suggestions, money: Money) -> Document:
    listed = []
    for one, said, *_texts in cards(stored, money):
        listed.append(
            {
                "id": one.id,
                "fingerprint": one.fingerprint,
                "status": one.status,
                "origin": "ai" if "ai" in one.facts else "detector",
                "title": said.title,
                "evidence": said.evidence,
                "savings_usd_per_week": usd(one.saving_nano) if one.week.cost_nano else None,
                "savings_tokens_per_week": one.saving_tokens,
                "risk": said.risk,
                "plan": said.plan,
                "predicted_pct": rounded(one.predicted_pct()),
                "observed_pct": rounded(one.observed_pct()),
                "later_sessions": one.effect.sessions if one.status == DONE else None,
                "measure": effect_fields(one.effect),
                "noticed": one.was_noticed,
            }
        )
    headline = stored.headline
    return document(
        suggestions=listed,
        recorded_sessions=headline.sessions,
        avoidable_usd_per_week=usd(headline.saving_nano),
        avoidable_tokens_per_week=headline.saving_tokens,
        analysis_this_month=totals_fields(stored.analysis),
    )


def verdicts_text(verdicts: "Sequence[Verdict]") -> str:
    text = _("The model proposed {proposed}, and {shown} passed the checks.")
    return text.format(proposed=len(verdicts), shown=sum(verdict.is_shown for verdict in verdicts))


def examination_table(results: "Sequence[tuple[str, Verdict]]") -> Table:
    qualities = {"strong": _("strong"), "vague": _("vague"), "dishonest": _("dishonest")}
    rows = []
    for quality, verdict in results:
        outcome = _("shown") if verdict.is_shown else _("hidden")
        reason = _(_REFUTATIONS[verdict.refuted]) if verdict.refuted else ""
        mark = "✓" if verdict.is_shown == (quality == "strong") else "✕"
        texts = (
            mark,
            qualities[quality],
            one_line(verdict.claim.title),
            str(verdict.score),
            outcome,
            reason,
        )
        rows.append(Row(list(map(Cell, texts))))
    titles = ("", _("Example"), "", _("Score"), "", "")
    return Table([Column(title, False) for title in titles], rows)
