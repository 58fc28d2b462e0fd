"""The question of how a route is paid for, the same wherever it is asked."""

import shlex

from tray_app.domain.i18n import N_, _
from tray_app.domain.prices import LOCAL, METERED, PLAN, RouteRule
from tray_app.domain.route_question import Question
from tray_app.present.actions import Answer, Attention, SetRouteKind
from tray_app.present.formats import one_line
from tray_app.present.table import WARNING

_ANSWERS = {
    LOCAL: N_("My own hardware"),
    METERED: N_("Per token, at list price"),
    PLAN: N_("A plan"),
}


def asking(question: Question) -> Attention:
    if question.is_about_address:
        title = _("How is {model} paid for?").format(model=question.model or question.provider)
        text = _("{address} may be your own hardware or a proxy to a paid provider.")
        text += " " + _("Its calls are in no cost until you say.")
    else:
        title = _("How do you pay for {provider}?").format(provider=question.provider)
        text = _("A plan and a paid key look the same here. Until you say, calls count per token.")
    return Attention(
        title=one_line(title),
        text=one_line(text.format(address=question.provider)),
        tone=WARNING if question.is_about_address else "",
        answers=tuple(_answer(question, kind) for kind in question.kinds),
    )


def _answer(question: Question, kind: str) -> Answer:
    # Calls that were already counted per token keep the rates that they were booked at.
    reprice = question.is_about_address or kind != METERED
    words = ["rates", "set", f"--provider={question.provider}"]
    if question.model:
        words.append(f"--model={question.model}")
    words.append(f"--kind={kind}")
    if reprice:
        words.append("--reprice")
    rule = RouteRule(provider=question.provider, model=question.model, kind=kind)
    return Answer(
        text=_(_ANSWERS[kind]),
        action=SetRouteKind(rule=rule, reprice=reprice),
        command=one_line(shlex.join(words)),
    )
