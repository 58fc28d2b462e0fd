"""Routes of which only the user knows how they are paid for. An answer is a stored rule."""

import sqlite3
from collections import Counter

from tray_app.domain.days import DayRange
from tray_app.domain.prices import LOCAL, PLAN, RouteRule
from tray_app.domain.route_question import Question
from tray_app.domain.usage import Route
from tray_app.ledger.read import prices as stored
from tray_app.pricing.pricer import rules_for
from tray_app.pricing.routes import possible_kinds
from tray_app.service.workspace import Workspace


def open_questions(workspace: Workspace) -> list[Question]:
    """The one with most tokens first. Sample data raises none."""
    if workspace.is_demo:
        return []
    db = workspace.ledger.db
    rules = stored.rules(db)
    told = set(map(question_about, _routes_that_told(db)))
    asked = {}
    for key, route in stored.routes(db).items():
        question = question_about(route)
        if question.kinds and question not in told:
            covering = rules_for(route, rules)
            if not any(_answers(rule, question) for rule in covering):
                asked[key] = question
    if not asked:
        return []
    tokens: Counter[Question] = Counter()
    for key, totals in stored.route_totals(db, DayRange()).items():
        if key in asked and totals.total_tokens:
            tokens[asked[key]] += totals.total_tokens
    return [question for question, _tokens in tokens.most_common()]


def _routes_that_told(db: sqlite3.Connection) -> list[Route]:
    """An answer on them bore a charge, or a local runtime's signature."""
    charging = stored.routes(db, having="charges")
    return [*charging.values(), *stored.routes(db, having="is_local_runtime").values()]


def question_about(route: Route) -> Question:
    kinds = possible_kinds(route)
    if LOCAL in kinds:
        return Question(provider=route.endpoint, model=route.model.lower(), kinds=kinds)
    return Question(provider=route.provider.lower(), model="", kinds=kinds)


def _answers(rule: RouteRule, question: Question) -> bool:
    """A price says that an address is paid for, but not that an account has no plan."""
    is_about_account = not rule.model and PLAN in possible_kinds(Route(rule.provider, "", ""))
    if question.is_about_address and is_about_account:
        return False  # The same provider id can also be pointed at a proxy.
    is_priced = rule.input is not None or bool(rule.alias)
    return bool(rule.kind) or (is_priced and question.is_about_address)
