"""Applies Cosmic Ray's mutations one at a time, in a copy of the project. Run by `.ci/mutate`.

Cosmic Ray's own runner starts every test afresh for every mutant. This one forks, and runs only
the tests that reach the changed line, beginning with those that noticed a change nearby.
"""

import argparse
import ast
import contextlib
import importlib.util
import inspect
import multiprocessing
import os
import random
import re
import resource
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest


class Area(NamedTuple):
    sources: str
    tests: str


AREAS = {
    "money": Area(
        sources="domain/prices domain/totals service/ingestion/bookkeeper pricing/tariff",
        tests="service/test_costs service/test_totals pricing/test_price pricing/test_tariff",
    ),
    "counting": Area(
        sources="domain/remainder domain/writer hermes/records ledger/write/history",
        tests="service/test_counting service/test_history service/test_call_records"
        " domain/test_remainder domain/test_writer",
    ),
    "ranges": Area(
        sources="domain/days domain/zone",
        tests="service/test_days service/test_zones service/test_ranges",
    ),
    "alerts": Area(
        sources="domain/alerts domain/alarms/turns domain/alarms/norms domain/alarms/rules"
        " service/features/alerts/alarms service/features/alerts/checker"
        " service/features/alerts/stored",
        tests="service/test_alerts",
    ),
    "budgets": Area(
        sources="domain/budgets service/features/budgets domain/quotas",
        tests="service/test_budgets domain/test_quotas",
    ),
}
SLOW_TESTS = "thirty_ordinary_days"
# The slips that a person makes. Most of the others, such as `+` to `<<`, fail at once.
OPERATORS = re.compile(
    r"_(Add_Sub|Sub_Add|Mul_Div|Div_Mul|FloorDiv_Mul|Mod_FloorDiv|BitAnd_BitOr|BitOr_BitAnd"
    r"|Lt_LtE|LtE_Lt|Gt_GtE|GtE_Gt|Eq_NotEq|NotEq_Eq|Is_IsNot|IsNot_Is|Delete_Not|Delete_Invert)$"
    r"|AndWithOr|OrWithAnd|TrueWithFalse|FalseWithTrue|NumberReplacer|ZeroIteration"
)
MOST_CPU_S = 20


class Mutant(NamedTuple):
    line: int
    operator: object
    occurrence: int


class Run:
    """A pytest plugin that runs the given tests in order, and notes the lines that each reaches."""

    def __init__(self, tests=None, traced=()):
        self.tests, self.traced = tests, traced
        self.reached, self.durations, self.failed = defaultdict(set), {}, None

    def pytest_collection_modifyitems(self, items):
        if self.tests is not None:
            by_id = {item.nodeid: item for item in items}
            items[:] = [by_id[test] for test in self.tests]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        def note(frame, _event, _argument):
            # The body of a module or class runs only in the test that happens to import it.
            is_function = frame.f_code.co_flags & inspect.CO_OPTIMIZED
            if frame.f_code.co_filename not in self.traced or not is_function:
                return None
            self.reached[frame.f_code.co_filename, frame.f_lineno].add(item.nodeid)
            return note

        sys.settrace(note if self.traced else None)
        try:
            return (yield)
        finally:
            sys.settrace(None)

    def pytest_runtest_logreport(self, report):
        self.durations[report.nodeid] = self.durations.get(report.nodeid, 0) + report.duration
        if report.failed:
            self.failed = report.nodeid

    def in_a_fork(self, files):
        """Whether the tests passed, and this plugin as it was afterwards."""
        receiver, sender = multiprocessing.Pipe(duplex=False)
        if not (child := os.fork()):
            if not self.traced:
                resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_S, MOST_CPU_S))
            options = ["-x", "--tb=no", "--assert=plain", "--basetemp=scratch"]
            try:
                with open(os.devnull, "w") as null, contextlib.redirect_stdout(null):
                    os.dup2(null.fileno(), sys.stderr.fileno())
                    status = pytest.main([*options, "-k", f"not {SLOW_TESTS}", *files], [self])
                sender.send((status == pytest.ExitCode.OK, self))
            finally:
                os._exit(0)
        sender.close()
        try:
            return receiver.recv()
        except EOFError:
            return False, self
        finally:
            os.waitpid(child, 0)


def mutants_of(code):
    from cosmic_ray import plugins
    from cosmic_ray.ast import ast_nodes, get_ast

    annotations = [
        ((part.lineno, part.col_offset), (part.end_lineno, part.end_col_offset))
        for node in ast.walk(ast.parse(code))
        for part in (getattr(node, "annotation", None), getattr(node, "returns", None))
        if part
    ]
    nodes = list(ast_nodes(get_ast(code)))
    for name in sorted(filter(OPERATORS.search, plugins.operator_names())):
        operator = plugins.get_operator(name)()
        starts = [start for node in nodes for start, _end in operator.mutation_positions(node)]
        for occurrence, start in enumerate(starts):
            if not any(first <= start < last for first, last in annotations):
                line, _column = start
                yield Mutant(line=line, operator=operator, occurrence=occurrence)


def try_mutants(source, baseline, most):
    from cosmic_ray.mutating import mutate_code

    code, killers, killed = source.read_text(), [], 0
    every = list(mutants_of(code))
    chosen = random.Random(0).sample(every, min(most, len(every)))
    for mutant in sorted(chosen, key=lambda mutant: mutant.line):
        # A line that runs only on import, such as a constant, may matter to any test.
        reaching = baseline.reached.get((str(source), mutant.line)) or baseline.durations
        quickest_first = sorted(reaching, key=baseline.durations.get)
        tests = list(dict.fromkeys([t for t in killers if t in reaching] + quickest_first))
        mutated = mutate_code(code, mutant.operator, mutant.occurrence)
        rewrite(source, mutated)
        passed, run = Run(tests).in_a_fork({test.partition("::")[0] for test in tests})
        if passed:
            print(f"  {source.name}:{mutant.line}: {mutated.splitlines()[mutant.line - 1].strip()}")
        else:
            killed += 1
            killers.insert(0, run.failed)
    rewrite(source, code)
    print(
        f"{source.relative_to(Path.cwd())}: {killed} of {len(chosen)} killed ({len(every)} exist)"
    )


def rewrite(source, code):
    source.write_text(code)
    # Python takes a file of the same size and second for unchanged.
    Path(importlib.util.cache_from_source(source)).unlink(missing_ok=True)


def try_area(name, asked, most):
    area = AREAS[name]
    sources = [
        Path(f"tray_app/{source}.py").resolve()
        for source in area.sources.split()
        if not asked or name in asked or f"tray_app/{source}.py" in asked
    ]
    if not sources:
        return
    files = [f"tests/{test}.py" for test in area.tests.split()]
    passed, baseline = Run(traced=set(map(str, sources))).in_a_fork(files)
    if not passed:
        sys.exit(f"The tests of {name} fail with no mutation: {baseline.failed or files}")
    for source in sources:
        try_mutants(source, baseline, most)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("asked", nargs="*", metavar="AREA_OR_FILE", help=", ".join(AREAS))
    parser.add_argument("--most", type=int, default=1000, help="a sample of each file's mutants")
    parser.add_argument("--tool", type=Path, required=True, help="where Cosmic Ray is installed")
    arguments = parser.parse_args()
    sys.path.append(str(arguments.tool.resolve()))
    sys.stdout.reconfigure(line_buffering=True)
    sys.dont_write_bytecode = False
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for library in ("hypothesis.strategies", "msgspec", "psutil"):
        importlib.import_module(library)  # once, rather than in each fork
    with tempfile.TemporaryDirectory() as copy, contextlib.chdir(Path.cwd()):
        for folder in ("tray_app", "hook_bridge", "assets", "rates", "tests"):
            shutil.copytree(folder, Path(copy, folder))
        shutil.copy("pyproject.toml", copy)
        os.chdir(copy)
        for name in AREAS:
            try_area(name, arguments.asked, arguments.most)


if __name__ == "__main__":
    main()
