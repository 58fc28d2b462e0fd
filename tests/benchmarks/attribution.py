"""How many tokens each method puts in the wrong category, against a real tokenizer.

Sessions are made of prose (Python's reference), code (Python's library), generated logs and
Chinese (the translations), with this project's help texts as tool schemas.
"""

import json
import random
import sys
import sysconfig
from collections import Counter
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

from hook_bridge.message_sizes import text_bytes
from tests.benchmarks.data import FOLDER, row
from tests.rigs.entries import call_entry
from tests.rigs.hermes import ROOT
from tray_app.domain.tokens.attribution import Attributor, Prompt
from tray_app.domain.tokens.categories import category_of
from tray_app.system.settings import ALL

SESSIONS, MESSAGE_FRAME_TOKENS = 40, 5


def corpora(rng):
    library = Path(sysconfig.get_path("stdlib"))
    catalogue = (ROOT / "assets/locale/zh_CN/LC_MESSAGES/hermes-tray.po").read_text("utf-8")
    lines = (
        f"2027-01-02T{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.random() * 60:06.3f}Z "
        f"{rng.choice(['INFO', 'WARN'])} req={rng.getrandbits(48):012x}"
        f" GET /v1/items/{rng.randrange(9999)} {rng.randrange(900)}ms\n"
        for _ in range(4000)
    )
    return {
        "prose": "\n".join(topics.values()),
        "code": "".join(path.read_text("utf-8") for path in sorted(library.glob("[a-h]*.py"))),
        "logs": "".join(lines),
        "Chinese": "".join(
            line.split('"')[1] for line in catalogue.splitlines() if line.startswith("msgstr ")
        )
        * 3,
    }


def session(rng, texts, kind):
    """Yields each call's messages as (part, text), and its answer."""

    def piece(name, size):
        start = rng.randrange(len(texts[name]) - size)
        return texts[name][start : start + size]

    def schemas(count):
        fields = (rng.sample(ALL, 4) for _ in range(count))
        return json.dumps(
            [
                {
                    "name": f"tool_{n}",
                    "description": piece("prose", 400),
                    "parameters": {
                        s.key: {"type": "string", "description": s.description} for s in chosen
                    },
                }
                for n, chosen in enumerate(fields)
            ]
        )

    spoken = "Chinese" if kind == "Chinese" else "prose"
    prefix = [
        ("schemas:toolset:", schemas(25)),
        ("schemas:mcp:a", schemas(8)),
        ("system:guidance", piece("prose", 6000)),
    ]
    history = []
    for _turn in range(rng.randint(2, 6)):
        history.append(("user", piece(spoken, rng.randint(60, 600))))
        for step in range(rng.randint(1, 7), -1, -1):
            answer = (
                ("tool_calls", json.dumps({"command": piece("code", 120)}))
                if step
                else ("assistant", piece(spoken, rng.randint(200, 1500)))
            )
            yield prefix + history, answer[1]
            history.append(answer)
            if step:
                source = rng.choice(list(texts)) if kind == "mixed" else kind
                history.append(
                    (f"result:{rng.choice('ab')}", piece(source, rng.randint(200, 7000)))
                )
        if rng.random() < 0.15:
            history = [("summary", piece(spoken, 1500)), *history[-3:]]


def misplaced(truth, estimate):
    errors = Counter()
    for part in truth.keys() | estimate.keys():
        errors[category_of(part)] += estimate.get(part, 0) - truth.get(part, 0)
    return sum(map(abs, errors.values())) / 2


def run(seed):
    sys.path.append(str(FOLDER / "libraries"))
    from tokenizers import Tokenizer

    tokenizer, rng = Tokenizer.from_file(str(FOLDER / "tokenizer.json")), random.Random(seed)
    count, texts, overall = (
        cache(lambda text: len(tokenizer.encode(text).ids)),
        corpora(rng),
        Counter(),
    )
    row("Tool results", "Scaling characters", "Hermes Tray", "Ratio")
    for kind in (*texts, "mixed"):
        sums, attributor = Counter(), Attributor()
        for number in range(SESSIONS):
            for messages, answer in session(rng, texts, kind):
                truth, characters, sizes = Counter(), Counter(), Counter()
                for part, text in messages:
                    truth[part] += count(text) + MESSAGE_FRAME_TOKENS
                    characters[part] += len(text)
                    sizes[part] += text_bytes(text)
                billed = truth.total()
                entry = call_entry(number, 0, 0, (billed, 0, 0, count(answer), 0))
                scaled = {part: billed * n / characters.total() for part, n in characters.items()}
                ours = attributor.split(entry, Prompt(sizes, "t")).tokens
                sums.update(
                    billed=billed, scaling=misplaced(truth, scaled), ours=misplaced(truth, ours)
                )
        overall.update(sums)
        show(kind, sums)
    show("all", overall)


def show(name, sums):
    shares = (f"{100 * sums[method] / sums['billed']:.1f}%" for method in ("scaling", "ours"))
    row(name, *shares, f"{sums['ours'] / sums['scaling']:.2f}")
