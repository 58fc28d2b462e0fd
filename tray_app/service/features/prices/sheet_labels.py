"""What the words in a price sheet say: which column is which, and for how many tokens."""

import re
import unicodedata

MILLION = 10**6
RATES = ("input", "output", "cache_read", "cache_write")
_SPELLINGS = {
    "provider": "provider host litellmprovider 提供商 供应商",
    "model": "model 模型",
    "kind": "kind",
    "alias": "alias aliasof sameas",
    "currency": "currency 币种 货币",
    "unit": "unit units billingunit 单位 计价单位",
    "input": "input prompt 输入",
    "output": "output completion 输出",
    "cache_read": "cacheread cached cachedinput cachereadinput inputcacheread cachehit 缓存读取",
    "cache_write": "cachewrite cachecreation cachecreationinput inputcachewrite 缓存写入",
}
_COLUMNS = {word: name for name, words in _SPELLINGS.items() for word in words.split()}
_WHOLE_TITLES = {"per": "unit", "per tokens": "unit"}
_FILLER = re.compile(
    r"\b(prices?|pricing|rates?|costs?|usd?|dollars?|in|per|tokens?|id|name)\b|价格|单价|名称|美元"
)
_OTHER_CURRENCY = re.compile(
    r"[€£¥₹₩₽¢]|\b(eur|euros?|gbp|cny|rmb|yuan|jpy|inr|krw|cad|aud|chf|cents?)\b|人民币|(?<![美单])元"
)
_SCALES = {
    **dict.fromkeys(("k", "thousand", "千"), 1000),
    "万": 10_000,
    **dict.fromkeys(("m", "mm", "mn", "mil", "mio", "million", "百万"), MILLION),
}
_UNIT = re.compile(
    r"(?:(?P<per>\bper|/|每) ?|(?<![a-z0-9.,]))"
    r"(?:(?P<count>10*(?:[,.' ]000)*|one|a)(?![0-9]) ?)?"
    rf"(?:(?P<scale>{'|'.join(_SCALES)})\.? ?)?"
    r"(?:个|(?:input|output) (?=tok))?(?P<tokens>tok(?:en)?s?)?(?![a-z0-9])"
)
# LiteLLM's cache columns and OpenRouter's `pricing` fields are per token without saying so.
_PER_TOKEN_TITLE = re.compile(
    r"\bcache (read|creation) input token cost$|^pricing\W+(prompt|completion|input cache \w+)$"
)


def column_named(title: str) -> str:
    """Empty for a column that a price has no use for."""
    words = _plain(title)
    rest = _UNIT.sub(lambda unit: " " if _size(unit, is_bare_allowed=True) else unit[0], words)
    rest = _FILLER.sub("", _OTHER_CURRENCY.sub(" ", rest))
    return _WHOLE_TITLES.get(words) or _COLUMNS.get(re.sub(r"\W", "", rest), "")


def names_other_currency(text: str) -> bool:
    return bool(_OTHER_CURRENCY.search(_plain(text)))


def units_in_title(text: str) -> set[int]:
    """Each unit that running text states, as its number of tokens."""
    return _units(_plain(text), is_bare_allowed=False)


def units_in_header(title: str) -> set[int]:
    words = _plain(title)
    return {1} if _PER_TOKEN_TITLE.search(words) else _units(words, is_bare_allowed=True)


def unit_in_cell(cell: str) -> int | None:
    """None unless the cell holds a number of tokens and nothing else: not `1K characters`."""
    words = _FILLER.sub(lambda word: word[0] if "tok" in word[0] else "", _plain(cell))
    unit = _UNIT.fullmatch(words.strip(" $/()"))
    if unit is None:
        return None
    return _size(unit, is_bare_allowed=True) or (1 if unit["tokens"] or unit["count"] else None)


def _units(words: str, *, is_bare_allowed: bool) -> set[int]:
    sizes = (_size(unit, is_bare_allowed=is_bare_allowed) for unit in _UNIT.finditer(words))
    return set(filter(None, sizes))


def _size(unit: re.Match[str], *, is_bare_allowed: bool) -> int | None:
    """A bare unit, such as `1K`, has neither `per` nor `tokens`."""
    count = int(re.sub(r"\D", "", unit["count"] or "")[:12] or 1)
    size = count * _SCALES.get(unit["scale"], 1)
    if unit["per"] and unit["tokens"]:
        return size
    is_marked = unit["per"] or unit["tokens"] or is_bare_allowed
    return size if is_marked and size >= _SCALES["k"] else None


def _plain(text: str) -> str:
    """Lower-case words, from `snake_case`, `camelCase` and full-width forms too."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|[_-]", " ", unicodedata.normalize("NFKC", text))
    return " ".join(text.lower().replace("lite llm", "litellm").split())
