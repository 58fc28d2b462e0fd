import pytest
from ruamel.yaml import YAML

from tests.rigs.hermes import ROOT

ENTRY = YAML(typ="safe").load(ROOT / "packaging/hermes-catalog/hermes-tray.yaml")
MANIFEST = YAML(typ="safe").load(ROOT / ENTRY["subdir"] / "plugin.yaml")


@pytest.mark.parametrize("field", ["name", "version", "description", "requires_hermes"])
def test_the_catalog_entry_describes_the_bridge_as_its_manifest_does(field):
    assert ENTRY.get(field) == MANIFEST.get(field)


@pytest.mark.parametrize(
    "kind", ["provides_tools", "provides_hooks", "provides_middleware", "requires_env"]
)
def test_the_catalog_entry_declares_exactly_the_bridges_capabilities(kind):
    assert sorted(ENTRY["capabilities"][kind]) == sorted(MANIFEST.get(kind, []))
