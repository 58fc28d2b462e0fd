import gettext
from string import Formatter

from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po

from tests.rigs.hermes import ROOT

CATALOGUE = ROOT / "assets/locale/zh_CN/LC_MESSAGES/hermes-tray.po"


def fields(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


def test_every_string_is_translated_with_the_same_fields_and_compiled():
    found = extract_from_dir(ROOT / "tray_app", keywords={**DEFAULT_KEYWORDS, "N_": None})
    with CATALOGUE.open("rb") as source, CATALOGUE.with_suffix(".mo").open("rb") as compiled:
        messages, runtime = [m for m in read_po(source) if m.id], gettext.GNUTranslations(compiled)
    assert {message.id for message in messages} == {item[2] for item in found}
    for message in messages:
        plural = message.pluralizable
        english, chinese = (
            (message.id[-1], message.string[0]) if plural else (message.id, message.string)
        )
        assert chinese and not message.fuzzy and fields(chinese) == fields(english), english
        assert chinese == (runtime.ngettext(*message.id, 2) if plural else runtime.gettext(english))


def test_the_language_follows_the_system_dates_included(tray):
    tray.journal().call()
    tray.environment |= {"LANG": "zh_CN.UTF-8"}
    assert "10月14日 12:00" in tray.run("sessions").out
