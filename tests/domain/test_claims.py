import pytest

from tray_app.domain.suggestions.claims import Claim, refutation

TARGETS = {
    "mcp:s3": {"tokens": 1_234_000, "cost_usd": 10.0, "runs": 0},
    "mcp:files-77": {"tokens": 50_000, "cost_usd": 0.0, "runs": 1},
    "toolset:browser": {"tokens": 50_000, "cost_usd": 2.26},
    "job:4711": {"tokens": 50_000, "cost_usd": 2.249},
}
TOTALS = {"sessions": 40, "tokens": 9_400_000}


def check(**fields):
    plain = Claim(
        target="mcp:s3",
        title="Turn it off",
        evidence="",
        savings_tokens_per_week=0,
        savings_usd_per_week=0,
        risk="",
        plan="",
    )
    return refutation(plain._replace(**fields), TARGETS, TOTALS)


def test_a_claim_must_be_about_something_in_the_ledger():
    assert (check(), check(target="mcp:other"), check(target="s3")) == (None, "target", "target")


@pytest.mark.parametrize("field", ["title", "evidence"])
@pytest.mark.parametrize("words", ["Never ran", "UNUSED", "is not used", "从未运行", "未使用"])
def test_what_ran_even_once_cannot_be_called_unused(field, words):
    assert check(target="mcp:files-77", **{field: words}) == "figure"
    assert check(target="mcp:files-77", **{field: "Rarely needed"}) is None
    assert check(target="mcp:s3", **{field: words}) is None


@pytest.mark.parametrize("field", ["title", "evidence"])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("1,234,000 tokens", "1,334,000 tokens"),
        ("1246340", "1246341"),  # 1% over
        ("1221660", "1221659"),
        ("1234k", "1334k"),
        ("1,234 thousand", "1,334 thousand"),
        ("1.2M", "1.3M"),
        ("1.2 million", "1.20 million"),
        ("9M", "10M"),
        ("9M", "9 Messages"),
        ("40 sessions", "41 sessions"),
        ("$10.10", "$10.11"),
        ("$10 in 40 sessions", "$10 in 42 sessions"),
        ("1,234,000", "50,000"),  # Another target's figure.
    ],
)
def test_a_cited_figure_is_the_ledgers_within_rounding_or_one_percent(field, right, wrong):
    assert (check(**{field: right}), check(**{field: wrong})) == (None, "figure")


def test_a_figure_may_be_rounded_to_the_digits_given():
    verdicts = [check(target="job:4711", evidence=f"${n}") for n in ("2", "2.2", "2.3", "3")]
    assert verdicts == [None, None, "figure", "figure"]


def test_a_claim_may_cite_its_own_savings():
    text = "Saves 777 tokens and $3.33"
    assert check(evidence=text, savings_tokens_per_week=777, savings_usd_per_week=3.33) is None
    assert check(evidence=text, savings_tokens_per_week=777) == "figure"
    assert check(evidence=text, savings_usd_per_week=3.33) == "figure"


def test_digits_in_a_name_are_no_figure():
    assert check(evidence="Unlike files-77, job 4711 and gpt5.9") is None
    assert check(evidence="Unlike job 47110") == "figure"
    assert check(evidence="Unlike job 404711") == "figure"


@pytest.mark.parametrize(
    ("tokens", "usd", "verdict"),
    [
        (1_246_340, 10.104, None),
        (1_246_341, 0, "saving"),
        (0, 10.106, "saving"),
        (-1, 0, "saving"),
        (0, -0.001, "saving"),
        (0, float("nan"), "saving"),
    ],
)
def test_a_saving_is_at_most_what_its_target_used_and_one_percent(tokens, usd, verdict):
    assert check(savings_tokens_per_week=tokens, savings_usd_per_week=usd) == verdict


def test_a_free_target_saves_no_more_than_a_rounded_cent():
    verdicts = [check(target="mcp:files-77", savings_usd_per_week=usd) for usd in (0.005, 0.0051)]
    assert verdicts == [None, "saving"]


@pytest.mark.parametrize(
    "plan",
    [
        *("See http://a.example", "See https://a.example", "a | b", "`a`", "a && b", "$(a)"),
        *(f"Run {program} x" for program in ("sudo", "curl", "wget", "rm")),
        *(f"Run hermes {verb} x" for verb in ("config", "tools", "mcp", "skills", "cron")),
    ],
)
def test_a_plan_in_words_holds_no_address_or_command(plan):
    assert check(plan=plan) == "plan"


def test_ordinary_words_that_resemble_commands_pass():
    assert check(plan="Confirm the hermes configuration & skip the curly form ($)") is None


@pytest.mark.parametrize(
    ("target", "works", "fails"),
    [
        ("toolset:browser", "tools disable browser", "tools disable web"),
        ("toolset:browser", "tools disable browser --platform cli", "tools enable browser"),
        ("mcp:s3", "config set mcp_servers.s3.enabled false", "tools disable s3"),
        ("job:4711", 'cron edit 4711 --schedule "0 */2 * * *"', 'cron edit 1 --schedule "2h"'),
        ("job:4711", 'cron edit 4711 --schedule "every 2h"', 'cron edit 4711 --schedule "$(a)"'),
        ("mcp:s3", "skills config", "skills config; ls"),
        ("mcp:s3", "-p my-work skills config", "-p a;b skills config"),
    ],
)
def test_a_command_must_be_known_and_act_on_the_claims_target(target, works, fails):
    assert check(target=target, commands=(f" hermes {works}\n",)) is None
    assert check(target=target, commands=(f"hermes {works}", f"hermes {fails}")) == "plan"
    assert check(target=target, commands=(works,)) == "plan"


@pytest.mark.parametrize(
    ("key", "works", "fails"),
    [
        ("mcp_servers.s3.enabled", "false", "true"),
        ("tools.tool_search.enabled", "on", "off"),
        ("prompt_caching.cache_ttl", "1h", "2h"),
        ("prompt_caching.cache_ttl", "5m", "1m"),
        ("auxiliary.title_generation.enabled", "false", "true"),
        ("auxiliary.title_generation.model", "a/b-4.5:free", "a b"),
        ("auxiliary.compression.model", "small", "$(a)"),
        ("delegation.model", "small", "a;b"),
        ("model.default", "small@2", "a|b"),
        ("skills.creation_nudge_interval", "20 --force", "often"),
        ("memory.nudge_interval", "20", "-1"),
        ("agent.max_turns", "30", "many"),
        ("tool_output.max_bytes", "4000", "4k"),
        ("file_read_max_chars", "4000", "4000 --force"),
        ("agent.reasoning_effort", "low --force", "high"),
        ("agent.reasoning_effort", "medium", "xhigh"),
    ],
)
def test_only_settings_and_values_that_lower_use_are_accepted(key, works, fails):
    verdicts = [check(commands=(f"hermes config set {key} {value}",)) for value in (works, fails)]
    assert verdicts == [None, "plan"]


def test_another_server_or_an_unknown_setting_is_refused():
    for setting in ("mcp_servers.files-77.enabled false", "model.base_url elsewhere"):
        assert check(commands=(f"hermes config set {setting}",)) == "plan"
