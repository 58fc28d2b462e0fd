import pytest

from tray_app.domain.suggestions.claims import Claim, as_installed
from tray_app.domain.suggestions.releases import for_release
from tray_app.domain.suggestions.suggestion import Origin

VERSIONS = ("", "0.13.0", "0.16.0", "0.19.0", "0.22.2", "1.0.0")
REVIEWS = "config set memory.nudge_interval 20"


@pytest.mark.parametrize(
    ("command", "taken_by"),
    [
        ("tools disable web --platform telegram", VERSIONS),
        ("tools disable web --platform oneshot", ()),
        ("tools disable web --platform cli2", ()),
        ("tools disable web --platform teams", ("0.22.2", "1.0.0")),
        ("tools disable x_search", ("0.16.0", "0.19.0", "0.22.2", "1.0.0")),
        ("tools disable spotify --platform cli", ("0.13.0", "0.16.0", "0.19.0")),
        ("config set tools.tool_search.enabled on", ("0.16.0", "0.19.0")),
        ("config set auxiliary.title_generation.enabled false", ("0.19.0", "0.22.2", "1.0.0")),
    ],
)
def test_a_command_is_given_only_to_the_releases_that_take_it(command, taken_by):
    assert tuple(version for version in VERSIONS if for_release(command, version)) == taken_by


def test_force_is_left_out_where_hermes_would_refuse_it():
    forms = [for_release(f"{REVIEWS} --force", version) for version in VERSIONS]
    assert forms == [REVIEWS] * 3 + [f"{REVIEWS} --force"] * 3


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (f"hermes {REVIEWS} --force", f"hermes {REVIEWS}"),
        ("hermes tools disable x_search", None),
        ("hermes -p work tools disable x_search", "hermes -p work tools disable x_search"),
        ("hermes -p invented skills config", None),
    ],
)
def test_an_ais_command_must_suit_the_hermes_that_it_is_for(given, shown):
    origins = [Origin("default", "cli", "0.13.0"), Origin("work", "cli", "0.22.2")]
    claim = as_installed(Claim("mcp:a", "", "", 0, 0, "", "", (given,)), origins)
    assert (claim and claim.commands[0]) == shown
