import pytest
from hypothesis import given
from hypothesis import strategies as st

from tray_app.domain.errors import WrongInputError
from tray_app.service.features.prices.price_sheet import parse_sheet, read_sheet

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
        (b"a;0.000002;0.00001", "line 3: “0.000002” has no unit"),
        (b"a" * 11 * 2**20, "larger than 10 MiB"),
    ],
    ids=range(10),
)
def test_a_bad_sheet_names_the_cause_and_changes_nothing(bare_tray, tmp_path, rows, cause):
    (tmp_path / "prices.csv").write_bytes(b"model;input;output\ngood;1;2\n" + rows)
    status, _, err = bare_tray.run("rates", "import", tmp_path / "prices.csv")
    assert (status, cause in err) == (2, True), err
    assert bare_tray("rates", "list")["own"] == []


PER_TOKEN, PER_1K, PER_1M = "0.000002,1E-05,2e-7", "0.002,0.01,0.0002", "2,10,0.2"
PLAIN = "model,input,output,cache_read"


def rates_of(sheet):
    (rule,) = sheet.rules
    return rule.model, rule.input, rule.output, rule.cache_read


@pytest.mark.parametrize(
    ("form", "figures"),
    [
        *((form, PER_TOKEN) for form in ("{}_cost_per_token", "{} ($/token)", "{}CostPerToken")),
        *((form, PER_1K) for form in ("{} per 1K", "{}_per_1k_tokens", '"{} per 1,000 tokens"')),
        *((form, PER_1K) for form in ("{} ($/1K)", "{} per thousand", "{}Per1kTokens")),
        *((form, PER_1K) for form in ("{} 1k", "{}（美元/千tokens）", "{} USD/KTok")),
        *((form, PER_1M) for form in ("{} $/MTok", "{}_cost_per_million_tokens", "{} tokens")),
        *((form, PER_1M) for form in ("{} per 1 000 000 tokens", "{} (每百万tokens)", "{}/M")),
    ],
)
def test_the_unit_is_read_from_the_header(form, figures):
    header = ",".join(form.format(name) for name in ("input", "output", "cache_read"))
    assert rates_of(parse_sheet(f"model,{header}\nhouse,{figures}")) == ("house", 2, 10, 0.2)


@pytest.mark.parametrize(
    "text",
    [
        "model_name,input_cost_per_token,output_cost_per_token,cache_read_input_token_cost,"
        f"input_cost_per_token_above_200k_tokens,max_input_tokens\nhouse,{PER_TOKEN},9,9",
        "id,name,pricing.prompt,pricing.completion,pricing.input_cache_read,pricing.request\n"
        f"house,House One,{PER_TOKEN},0",
        f"{PLAIN},unit\nhouse,{PER_1K},USD per 1K tokens",
        f"{PLAIN},Unit\nhouse,{PER_TOKEN},token",
        f"{PLAIN},per\nhouse,{PER_1M},1000000",
        f"Prices in USD per 1,000 tokens\n\n{PLAIN}\nhouse,{PER_1K}",
        f"Token prices of 1/10/2027, per month, 128K context\n{PLAIN}\nhouse,{PER_1M}",
        f"{PLAIN},cache_write\nhouse,$2 / MTok,$0.01 per 1K tokens,0.2,N/A",
        "model,input per 1K,output per 1M,cache_read per token\nhouse,0.002,10,2e-7",
    ],
)
def test_the_unit_is_read_wherever_the_sheet_states_it(text):
    assert rates_of(parse_sheet(text)) == ("house", 2, 10, 0.2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{PLAIN}\nhouse,{PER_TOKEN}", "has no unit"),
        (f"{PLAIN}\nhouse,0.003,0.015", "has no unit"),
        ("model,input per 1K,output\nhouse,0.03,0.06", "header of output"),
        ("model,input per 1K,output per 1K,unit\nhouse,1,2,1M", "two units"),
        (f"{PLAIN},unit\nhouse,{PER_1M},1K characters", "number of tokens"),
        (f"{PLAIN},unit\nhouse,{PER_1M},EUR/1M", "number of tokens"),
        ("model,input/token,output/token\nhouse,2,10", "from 0 to 10,000"),
        ("model,Input (EUR),output\nhouse,1,2", "another currency"),
        ("模型,输入（元）,输出（元）\nhouse,1,2", "another currency"),
        (f"Prices in €\n{PLAIN}\nhouse,{PER_1M}", "another currency"),
    ],
)
def test_a_unit_in_doubt_is_refused(text, cause):
    with pytest.raises(WrongInputError, match=cause):
        parse_sheet(text)


@pytest.mark.parametrize(
    ("encoding", "model", "text"),
    [
        ("cp1252", "modèle-été", "sep=;\nmodel;input;output;cached\n{};2,00\xa0$;10,00 $; -   $ "),
        ("cp1252", "café", PLAIN + ",cache_write\n{}, $2.00 , $10.00 , $-   ,–"),
        ("gbk", "通义千问", "价格表\n模型,输入,输出,缓存读取\n{},2,10,$-\n合计,2,10,0"),
        ("gbk", "house", PLAIN + "\n{},2,10,0\n合计,2,10,0"),
        ("utf-16", "café", "model\tinput\toutput\tcached\n{}\t $ 2.00 \t $ 10.00 \t $ -   "),
        ("utf-8", "café", PLAIN + "\n{},2,10,0"),
    ],
)
def test_a_sheet_from_excel_keeps_its_names_and_zeros(tmp_path, encoding, model, text):
    path = tmp_path / "prices.csv"
    path.write_text(text.format(model), encoding, newline="\r\n")
    assert rates_of(read_sheet(path)) == (model, 2, 10, 0)


@pytest.mark.parametrize("cell", [" $1,200.50 ", "1.200,50 $", "1\xa0200,5"])
def test_thousands_beside_decimals_are_read(cell):
    assert parse_sheet(f"model;input;output\nhouse;2;{cell}").rules[0].output == 1200.5


@given(st.text(alphabet=',;\t"\n\r\x00 .$-e0159am', max_size=60))
def test_any_text_gives_sane_rules_or_a_message(text):
    try:
        rules = parse_sheet("model,input,output\n" + text).rules
    except WrongInputError as error:
        assert str(error)
    else:
        assert all(0 <= rule.input <= 10_000 and rule.model for rule in rules)
