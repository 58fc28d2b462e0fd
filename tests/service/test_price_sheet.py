import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray_app.domain.errors import WrongInputError
from tray_app.service.rates.price_sheet import parse_sheet

SAVED_AS = {
    "clean": "model,input,output,cache_read\nhouse,2,10,0.2\n",
    "excel": "\ufeffModel,Input,Output,Cache Read\r\nHouse,$2.00,$10.00,$0.20\r\n,,,\r\n",
    "german": "sep=;\r\nMODEL;Input (USD/1M);Output (USD/1M);cache-read\r\nhouse;2,00;10;0,2\r\n",
    "summed": "provider,model,input,output,cache_read\n,house,2,10,0.2\nTotal,,2,10,0.2\n",
    "titled": 'Ours, 2027\n\n"output"\t"model"\t"input"\tcacheRead\tnote\n10\t house\t2\t2e-1\tx',
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_sheet_reads_the_same_however_it_was_saved(bare_tray, tmp_path, form):
    bare_tray.journal().call()
    (tmp_path / "prices.csv").write_bytes(SAVED_AS[form].encode())
    assert bare_tray("rates", "import", tmp_path / "prices.csv")["priced_calls"] == 1
    assert bare_tray.total()["cost_usd"] == 0.0088
    assert len(bare_tray("rates", "list")["own"]) == 1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (b"a;1,234;2", "could have decimals or thousands"),
        ("a;2 €;2".encode(), "not a rate in US dollars"),
        (b"a;-1;2", "not a rate"),
        (b"a;nan;2", "not a rate"),
        (b"a;1e30;2", "from 0 to 10,000"),
        (b"a;1;", "both an input and an output"),
        (b"good;3;4", "another price"),
        (b"a;1;2;3", "more cells"),
        (b"caf\xe9;1;2", "not UTF-8"),
        (b"a" * 11 * 2**20, "larger than 10 MiB"),
    ],
    ids=range(10),
)
def test_a_bad_sheet_names_the_cause_and_changes_nothing(bare_tray, tmp_path, rows, cause):
    (tmp_path / "prices.csv").write_bytes(b"model;input;output\ngood;1;2\n" + rows)
    status, _, err = bare_tray.run("rates", "import", tmp_path / "prices.csv")
    assert (status, cause in err) == (2, True), err
    assert bare_tray("rates", "list")["own"] == []


@pytest.mark.parametrize("title", ["Input (EUR)", "input per 1K", "input/token"])
def test_another_unit_in_the_header_is_refused(title):
    with pytest.raises(WrongInputError, match="US dollars per million"):
        parse_sheet(f"model,output,{title}\na,1,2")


@given(st.text(alphabet=',;\t"\n\r\x00 .$-e0159am', max_size=60))
def test_any_text_gives_sane_rules_or_a_message(text):
    try:
        rules = parse_sheet("model,input,output\n" + text).rules
    except WrongInputError as error:
        assert str(error)
    else:
        assert all(0 <= rule.input <= 10_000 and rule.model for rule in rules)
