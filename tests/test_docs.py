import re

from tests import settings_reference
from tests.rigs.hermes import ROOT

PAGES = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]


def test_the_settings_reference_follows_the_declarations():
    assert settings_reference.PAGE.read_text("utf-8").endswith(settings_reference.table())


def test_links_lead_to_files():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
