"""Each kind of finding in words: its title, evidence, risk, and a plan to paste into Hermes."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tray_app.domain.i18n import N_, _
from tray_app.domain.suggestions.releases import for_release, platform_of
from tray_app.domain.suggestions.suggestion import Origin, Suggestion
from tray_app.present import formats, wording
from tray_app.present.formats import Money, one_line

MISS_CAUSES = {
    "pause": N_("The cache expires during your pauses"),
    "tools": N_("The tools change in mid-session"),
    "system": N_("The system prompt changes in mid-session"),
    "model": N_("The model changes in mid-session"),
    "compression": N_("Compression rewrites the cached prompt"),
    "other": N_("The provider did not use its cache"),
}
_MISS_PLANS = {
    "pause": N_("Before a long pause, finish the task, and start a new session afterwards."),
    "tools": N_("Find out which tools or MCP servers come and go during my sessions."),
    "system": N_("Find out what rewrites my system prompt during a session."),
    "model": N_("Find out why my sessions change model, and keep each on one."),
    "compression": N_("Compress the conversation later."),
}
BYTES_PER_TOKEN = 4
Facts = Mapping[str, Any]


class Words(NamedTuple):
    title: str
    evidence: str
    risk: str
    plan: str
    commands: Sequence[str] = ()
    """Without the leading `hermes`."""

    def reworded(self, change: Callable[[str], str]) -> "Words":
        return Words(
            title=change(self.title),
            evidence=change(self.evidence),
            risk=change(self.risk),
            plan=change(self.plan),
        )


def words(suggestion: Suggestion, job_names: Mapping[str, str], money: Money) -> Words:
    """The plan is complete: it holds the commands, for each profile concerned."""
    facts = suggestion.facts
    if claim := facts.get("ai"):
        said = Words(
            title=claim["title"], evidence=claim["evidence"], risk=claim["risk"], plan=claim["plan"]
        ).reworded(one_line)
        commands = list(map(one_line, claim["commands"]))
    else:
        kind, _colon, name = suggestion.fingerprint.partition(":")
        more = {
            "name": name,
            "origins": suggestion.origins,
            "sessions": suggestion.week.sessions,
            "job": job_names.get(name, name),
        }
        facts = {**facts, **more, "cost": money(facts.get("cost_nano"))}
        template = _KINDS[kind](name, facts)
        said = template.reworded(lambda text: one_line(text.format_map(facts)))
        commands = _command_lines(template.commands, suggestion.origins)
    asking = [_("Show me the change first, then run:"), *commands] if commands else []
    return said._replace(plan="\n".join([said.plan, *asking]))


def _command_lines(commands: Sequence[str], origins: Sequence[Origin]) -> list[str]:
    """For each profile, those that its Hermes takes."""
    lines = []
    for origin in origins:
        profile = "" if origin.profile == "default" else f"-p {shlex.quote(origin.profile)} "
        taken = filter(None, (for_release(command, origin.hermes) for command in commands))
        lines += [one_line(f"hermes {profile}{command}") for command in taken]
    return list(dict.fromkeys(lines))


def _mcp(name: str, facts: Facts) -> Words:
    return Words(
        title=_("Turn off MCP server “{name}”"),
        evidence=_unused_evidence(facts),
        risk=_("Hermes cannot use this server's tools until you turn it back on."),
        plan=_("Turn off the MCP server “{name}” in my Hermes configuration."),
        commands=[f"config set {shlex.quote(f'mcp_servers.{name}.enabled')} false"],
    )


def _toolset(name: str, facts: Facts) -> Words:
    platforms = {platform_of(origin.source) for origin in facts["origins"]}
    return Words(
        title=_("Turn off toolset “{name}”"),
        evidence=_unused_evidence(facts),
        risk=_("Hermes cannot use these tools until you run “hermes tools enable {name}”."),
        plan=_("Turn off the toolset “{name}” in my Hermes configuration."),
        commands=[f"tools disable {name} --platform {shlex.quote(p)}" for p in sorted(platforms)],
    )


def _unused_evidence(facts: Facts) -> str:
    text = _(
        "Its schemas add {size} tokens to every call, {pct}% of the prompt. "
        "None of its tools ran in {sessions} sessions."
    )
    return text.replace("{size}", formats.compact(facts["tokens"]))


def _cache(_name: str, _facts: Facts) -> Words:
    return Words(
        title=_("The cache rarely hits on {name}"),
        evidence=_(
            "It covered {pct}% of the prompt over {calls} calls, although this route caches."
        ),
        risk=_("None. The saving is the most that a steady cache would give."),
        plan=_(
            "Find out why prompt caching misses on {name}: look for a system prompt or tools that "
            "change between calls, and for a provider that spreads them over several hosts."
        ),
    )


def _system(_name: str, _facts: Facts) -> Words:
    return Words(
        title=_("Trim the system prompt and skills"),
        evidence=_(
            "They are {pct}% of every prompt, skills alone {skills_pct}%. "
            "The saving assumes a third goes."
        ),
        risk=_("Hermes does not know a hidden skill, or an instruction that was cut."),
        plan=_(
            "List the skills that I never use, for me to hide with “hermes skills config”, and "
            "propose shorter versions of SOUL.md and AGENTS.md."
        ),
    )


def _turns(_name: str, facts: Facts) -> Words:
    return Words(
        title=_("Stop runaway turns sooner"),
        evidence=_("Turns that reached 40 calls: {turns}. The longest took {longest}."),
        risk=_("A long task stops at the limit and has to be told to go on."),
        plan=_("Lower my limit on steps in one turn."),
        commands=[f"config set agent.max_turns {facts['change']['most_steps']}"],
    )


def _results(_name: str, facts: Facts) -> Words:
    names = ", ".join(filter(None, facts["tools"])).replace("{", "{{").replace("}", "}}")
    limit = facts["cap"] * BYTES_PER_TOKEN
    return Words(
        title=_("Large results from {tools}").replace("{tools}", names),
        evidence=_("Tool results are {pct}% of the prompt. The saving caps each at {cap} tokens."),
        risk=_("Long output is cut, and Hermes may need a second call to see the rest."),
        plan=_("Lower my limits on tool output."),
        commands=[
            f"config set tool_output.max_bytes {limit}",
            f"config set file_read_max_chars {limit}",
        ],
    )


def _miss(cause: str, facts: Facts) -> Words:
    evidence = _("{misses} calls paid again for a prompt that was cached, {cost} in all.")
    if facts["long_cache"]:
        risk = _(
            "Cache writes cost twice the input rate and not 1.25 times; the saving allows for it."
        )
        plan = _("Keep my prompt cache for an hour.")
        commands = ["config set prompt_caching.cache_ttl 1h"]
        return Words(
            title=_(MISS_CAUSES[cause]), evidence=evidence, risk=risk, plan=plan, commands=commands
        )
    if cause == "compression":
        risk = _("Prompts grow longer before they are compressed. The saving is an upper limit.")
        commands = ["config set compression.threshold 0.85"]
        return Words(
            title=_(MISS_CAUSES[cause]),
            evidence=evidence,
            risk=risk,
            plan=_(_MISS_PLANS[cause]),
            commands=commands,
        )
    risk = _("None. The saving is the most that a steady cache would give.")
    return Words(
        title=_(MISS_CAUSES[cause]), evidence=evidence, risk=risk, plan=_(_MISS_PLANS[cause])
    )


def _side(name: str, facts: Facts) -> Words:
    if name == "reviews":
        keys = ("memory.nudge_interval", "skills.creation_nudge_interval")
        return Words(
            title=_("Run background reviews half as often"),
            evidence=_("Reviews send the whole conversation again to {model}, and cost {cost}."),
            risk=_("Hermes saves memories and skills later, and a short session may leave none."),
            plan=_("Review my memory and skills less often."),
            commands=[f"config set {key} 20 --force" for key in keys],
        )
    tasks = [task for task in facts["purposes"] if task in ("compression", "title_generation")]
    listed = (
        _(", ").join(map(wording.purpose_name, facts["purposes"])).replace("{", "").replace("}", "")
    )
    return Words(
        title=_("Move side calls to a cheaper model"),
        evidence=_("{purposes} on {model} cost {cost}.").replace("{purposes}", listed),
        risk=_("A smaller model writes poorer summaries and titles."),
        plan=_("Choose a cheaper model for my auxiliary tasks."),
        commands=[
            f"config set auxiliary.{task}.model {facts['cheap']}"
            for task in tasks
            if facts["cheap"]
        ],
    )


def _job(name: str, _facts: Facts) -> Words:
    return Words(
        title=_("Run cron job “{job}” half as often"),
        evidence=_("It uses {times} times as much as your other jobs, {pct}% of the week."),
        risk=_("The job's results come later."),
        plan=_(
            "Make cron job {name} run half as often, with “hermes cron edit {name} --schedule”."
        ),
    )


_KINDS: dict[str, Callable[[str, Facts], Words]] = {
    "mcp": _mcp,
    "toolset": _toolset,
    "cache": _cache,
    "system": _system,
    "turns": _turns,
    "results": _results,
    "miss": _miss,
    "side": _side,
    "job": _job,
}
