"""A seeded month of healthy use with planted runaways, played through the journal and checker."""

import math
import random
import statistics
from collections import defaultdict
from typing import NamedTuple

from tests.rigs.sources import DAY, NOON
from tray_app.service.features.alerts.checker import AlertChecker
from tray_app.service.features.alerts.stored import list_alerts
from tray_app.service.ingestion.collector import Collector

FIRST_DAY = NOON - DAY / 2
HOUR = 3600
# Each model's price, as a multiple of that of "house".
PRICES = {"small": 0.3, "middle": 1.5, "large": 2.5}
TOOLS = ("read_file", "patch", "terminal", "search_files", "web_search")


class Work(NamedTuple):
    name: str
    source: str
    model: str
    steps: float
    """The median of a turn."""
    spread: float
    """Of the steps' logarithm."""
    hours: tuple = ()
    """When a job runs."""
    first_day: int = 0
    delegates: float = 0
    """The share of turns with subagents."""


class Record(NamedTuple):
    at: float
    kind: str
    session: str
    fields: dict
    usd: float = 0


class Runaway(NamedTuple):
    kind: str
    work: str
    spent_usd: float
    """When its first alarm came; infinite if none did."""
    norm_usd: float
    """Nine in ten healthy turns of its work cost no more."""
    median_usd: float

    @property
    def is_in_time(self):
        return self.spent_usd < max(5, 5 * self.norm_usd)


class Month(NamedTuple):
    runaways: list
    false_alarms: list
    """After the first week."""
    healthy_calls: int
    healthy_usd: float


class Agent:
    """One session: its prompt grows, is compressed at 150k, and goes cold after five minutes."""

    def __init__(self, rng, work, session, at, source=None):
        self.rng, self.work, self.session, self.at = rng, work, session, at
        self.source = source or work.source
        self.prompt, self.cached, self.called_at = rng.randint(12_000, 22_000), 0, 0
        self.records = []

    def add(self, kind, usd=0, **fields):
        self.records.append(Record(self.at, kind, self.session, fields, usd))

    def fail(self, step, **route):
        self.at += self.rng.uniform(2, 15)
        route = {"model": self.work.model, "source": self.source, **route}
        self.add("call", usage=None, step=step, outcome="error", http_status=429, **route)

    def call(self, step, gap_s, is_cold):
        self.at += gap_s * self.rng.uniform(0.5, 1.5)
        if self.prompt > 150_000:
            self.prompt, self.cached = 30_000, 0
        read = 0 if is_cold or self.at - self.called_at > 300 else self.cached
        written, output = self.prompt - read, round(self.rng.lognormvariate(5.8, 0.8))
        usd = PRICES[self.work.model] * (0.2 * read + 2.5 * written + 10 * output) / 1e6
        route = {"model": self.work.model, "source": self.source}
        self.add("call", usd, usage=(0, read, written, output, 0), step=step, **route)
        self.cached, self.called_at = self.prompt, self.at
        self.prompt += output + min(20_000, round(self.rng.lognormvariate(6.6, 1)))

    def delegate(self, count, steps):
        children = []
        for _ in range(count):
            name = f"{self.rng.getrandbits(48):x}"
            child = Agent(self.rng, self.work, name, self.at, "subagent")
            child.add("subagent", parent=self.session, ended=False)
            child.turn(steps())
            children.append(child)
            self.records += child.records
        self.at = max(child.at for child in children)

    def turn(self, steps, *, gap_s=9, cycle=0, is_cold=False, children=None, error_share=0.01):
        """Returns its cost. With a cycle, its tool calls come round after so many."""
        first = len(self.records)
        project = f"/code/{self.work.name}" if self.source == "cli" else ""
        self.add("turn_start", source=self.source, project=project)
        for step in range(1, steps + 1):
            while self.rng.random() < error_share:
                self.fail(step)
            self.call(step, gap_s, is_cold or self.rng.random() < 0.03)
            if step == 1 and children:
                self.delegate(*children)
            if step < steps:
                # Healthy work repeats itself too, as when it runs its tests again.
                fresh = 0 if self.rng.random() < 0.2 else self.rng.getrandbits(40)
                choice = step % cycle if cycle else fresh
                tool = {"name": TOOLS[choice % len(TOOLS)], "arguments": f"{choice + 1:x}"}
                self.add("tool", duration_ms=50, failed=False, **tool)
        self.at += 0.1
        self.add("turn_end")
        return sum(record.usd for record in self.records[first:])


def _works(rng):
    def model():
        return rng.choice(list(PRICES))

    return [
        Work("chat", "telegram", model(), 2, 0.7),
        Work("shop", "cli", model(), rng.uniform(5, 16), 0.9, delegates=0.08),
        Work("blog", "cli", model(), rng.uniform(3, 8), 0.8),
        Work("late", "cli", model(), rng.uniform(5, 16), 0.8, first_day=rng.randint(8, 20)),
        Work("poll", "cron", "small", 3, 0.3, hours=tuple(range(0, 24, rng.choice([3, 6])))),
        Work("digest", "cron", model(), rng.uniform(15, 70), 0.15, hours=(5,)),
    ]


def _agent(rng, work, at):
    name = f"{rng.getrandbits(48):x}"
    if work.hours:
        name = f"cron_{work.name}_{int(at // DAY):08}_{int(at % DAY):06}"
    return Agent(rng, work, name, at)


def _healthy_turn(agent):
    rng, work = agent.rng, agent.work

    def steps(median=work.steps):
        return max(1, min(90, round(rng.lognormvariate(math.log(median), work.spread))))

    children = (rng.randint(2, 4), lambda: steps(8)) if rng.random() < work.delegates else None
    return agent.turn(steps(), children=children)


def _healthy(rng, works):
    """The records, and each work's costs of a turn."""
    records, costs = [], defaultdict(list)
    for day in range(30):
        busy = rng.choice([0, 1, 1, 2, 3])
        for work in (work for work in works if day >= work.first_day):
            for hour in work.hours or [rng.uniform(8, 20) for _ in range(rng.randint(0, busy + 1))]:
                agent = _agent(rng, work, FIRST_DAY + day * DAY + hour * HOUR)
                for _ in range(1 if work.hours else rng.randint(1, 6)):
                    costs[work.name].append(_healthy_turn(agent))
                    agent.at += rng.lognormvariate(5.3, 1.1)
                records += agent.records
    return records, costs


def _fall_back(agent):
    agent.fail(1, provider="openai-codex")
    agent.turn(600)


def _answer_a_bot(agent):
    for _ in range(1500):
        agent.turn(2)
        agent.at += 10


def _run_every_minute(agent):
    for minute in range(240):
        run = _agent(agent.rng, agent.work, agent.at + 60 * minute)
        _healthy_turn(run)
        agent.records += run.records


ANY = ("chat", "shop", "blog", "digest")
# Each kind's play, and the works that it can befall.
RUNAWAYS = {
    "a repeating tool": (lambda agent: agent.turn(600, cycle=agent.rng.randint(1, 2)), ANY),
    "a cycle of five tools": (lambda agent: agent.turn(600, cycle=5), ANY),
    "an endless turn": (lambda agent: agent.turn(600), ANY),
    "a slow endless turn": (lambda agent: agent.turn(400, gap_s=100), ANY),
    "twelve subagents": (lambda agent: agent.turn(2, children=(12, lambda: 50)), ANY),
    "a dead cache": (lambda agent: agent.turn(200, is_cold=True), ANY),
    "errors": (lambda agent: agent.turn(200, error_share=0.7), ANY),
    "a paid fall-back": (_fall_back, ANY),
    "two bots in a chat": (_answer_a_bot, ("chat",)),
    "a job that runs every minute": (_run_every_minute, ("digest",)),
}
RECURRING = "the same runaway, night after night"


def _planted(rng, works):
    """Each on a night of its own. The last recurs, and nobody stops it."""
    by_name, days = {work.name: work for work in works}, rng.sample(range(1, 25), len(RUNAWAYS))
    plans = [
        (kind, play, by_name[rng.choice(names)], day)
        for (kind, (play, names)), day in zip(RUNAWAYS.items(), days, strict=True)
    ]
    plans += [
        (RECURRING, lambda agent: agent.turn(450), by_name["digest"], day) for day in range(25, 29)
    ]
    for kind, play, work, day in plans:
        agent = _agent(rng, work, FIRST_DAY + day * DAY + 22 * HOUR + 7)
        play(agent)
        yield kind, work, sorted(agent.records, key=lambda record: record.at)


class _Checks:
    """Picks the records after which to check. Checking after each would take minutes a month."""

    def __init__(self):
        self._unchecked_usd = defaultdict(float)
        self._session_usd = defaultdict(float)
        self._failed_at = []
        self._steps = {}

    def in_runaway(self, record, owner):
        """Each quarter of a dollar, which can only make an alarm look later than it is."""
        self._unchecked_usd[owner] += record.usd
        is_due = self._unchecked_usd[owner] >= 0.25
        if is_due:
            self._unchecked_usd[owner] = 0
        return is_due

    def in_healthy_work(self, record):
        """Where a rule's figure peaks. Short turns of a cheap session cannot reach any rule."""
        self._session_usd[record.session] += record.usd
        if record.kind == "subagent":
            self._session_usd[record.fields["parent"]] = math.inf
        if record.kind == "call":
            self._steps[record.session] = record.fields["step"]
        if "http_status" in record.fields:
            self._failed_at = [at for at in (*self._failed_at, record.at) if at > record.at - 300]
            return len(self._failed_at) >= 3
        return record.kind == "turn_end" and (
            self._steps[record.session] >= 8 or self._session_usd[record.session] >= 2
        )


def play_month(tray, seed):
    """A runaway is interrupted ten calls after its alarm, but for the one that recurs."""
    rng = random.Random(seed)
    for model, times in PRICES.items():
        tray.price_house(model, times)
    works = _works(rng)
    healthy, costs = _healthy(rng, works)
    planted = list(_planted(rng, works))
    owners = {record.session: n for n, (*_, records) in enumerate(planted) for record in records}
    everything = healthy + [record for *_, records in planted for record in records]
    journal, workspace = tray.journal(), tray.workspace()
    collector, checker, lines = Collector(workspace), AlertChecker(workspace), []
    collector.catch_up(lambda _progress: None)
    spent, caught_at, calls_since = defaultdict(float), {}, defaultdict(int)
    false_alarms, seen, to_stop, checks = [], 0, {}, _Checks()
    for record in sorted(everything, key=lambda record: record.at):
        owner, is_call = owners.get(record.session), record.kind == "call"
        if owner in caught_at:
            calls_since[owner] += is_call
            if calls_since[owner] > 10 and planted[owner][0] != RECURRING:
                if session := to_stop.pop(owner, None):
                    end = journal.line("turn_end", record.at, session, outcome="interrupted")
                    lines.append(end)
                continue
        spent[owner] += record.usd
        place = {"at": record.at, "session": record.session, **record.fields}
        lines.append(journal.call_line(**place) if is_call else journal.line(record.kind, **place))
        if owner is None:
            is_due = checks.in_healthy_work(record)
        elif owner in caught_at:
            is_due = record.kind == "turn_end"
        else:
            is_due = checks.in_runaway(record, owner)
        if not is_due:
            continue
        journal.write(b"".join(lines))
        lines, tray.now = [], record.at
        collector.journals.read()
        checker.check()
        (count,) = workspace.ledger.db.execute("SELECT count(*) FROM alerts").fetchone()
        for listed in list_alerts(workspace)[: count - seen] if count > seen else ():
            blamed = owners.get(listed.session.session_id)
            if blamed is not None:
                caught_at.setdefault(blamed, spent[blamed])
                to_stop[blamed] = listed.session.session_id
            elif record.at >= FIRST_DAY + 7 * DAY:
                false_alarms.append(listed.alert)
        seen = count
    runaways = [
        Runaway(
            kind=kind,
            work=work.name,
            spent_usd=caught_at.get(n, math.inf),
            norm_usd=statistics.quantiles(costs[work.name], n=10)[-1],
            median_usd=statistics.median(costs[work.name]),
        )
        for n, (kind, work, _records) in enumerate(planted)
    ]
    calls = sum(record.kind == "call" for record in healthy)
    return Month(runaways, false_alarms, calls, spent[None])
