"""The command line, and the loop over seeds."""

import argparse
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .generate import MOTIF_NAMES, make_program
from .render import render_whole
from .report import Firings
from .run import COMMON, MODES, Failure, Outcome, Runner
from .shrink import shrink
from .syntax import Program

LEAST_SHARE = 0.01


def names_from(known: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in text.split(","):
            if name not in known:
                raise argparse.ArgumentTypeError(f"'{name}' is not one of {', '.join(known)}")
        return text.split(",")

    return parse


def positive(text: str) -> int:
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    build = Path(__file__).resolve().parents[2] / os.environ.get("SLUICE_BUILD_DIR", "build")
    parser = argparse.ArgumentParser(description="Compares generated loop programs with and without Sluice.")
    add = parser.add_argument
    add("--seed", type=int, default=1, help="the first program's seed; the others follow it (1)")
    add("--count", type=positive, default=100, help="how many programs (100)")
    add("--kernels", type=positive, default=4, help="kernels in each program (4)")
    add("--modes", type=names_from(MODES), default="default,forced,parallel,opt",
        help=f"some of {','.join(MODES)} (the first four)")
    add("--motifs", type=names_from(MOTIF_NAMES), default=MOTIF_NAMES, help=f"some of {', '.join(MOTIF_NAMES)} (all)")
    add("--plugin", type=Path, default=build / "libSluice.so", help="the plugin (libSluice.so in the build folder)")
    add("--sluice", type=shlex.split, default=[], help="more plugin options, as --sluice=-sluice-budget=1000")
    add("--flags", type=shlex.split, default=[], help="more clang flags for every build, as --flags=-fwrapv")
    add("--require", type=lambda text: text.split(","), default=[], metavar="NAMES",
        help="fail unless each of these remarks appears in 1%% of the programs")
    add("--failures", type=Path, default=build / "fuzz", help="where failing programs go (fuzz/ in the build folder)")
    add("--max-failures", type=positive, default=5, help="stop after so many (5)")
    add("--shrink", type=int, default=200, metavar="ATTEMPTS", help="attempts to shrink a failure; 0 for none (200)")
    add("--jobs", type=positive, default=os.cpu_count() or 1, help="programs at a time (one for each core)")
    add("--timeout", type=positive, default=60, metavar="SECONDS", help="for each compiler and program run (60)")
    add("--memory", type=int, default=4096, metavar="MIB", help="address space for each; 0 for no limit (4096)")
    add("--print", action="store_true", help="print the first program, as a file that builds alone, and stop")
    arguments = parser.parse_args()
    uses_plugin = any(MODES[mode].options is not None for mode in arguments.modes)
    if uses_plugin and not arguments.print and not arguments.plugin.is_file():
        parser.error(f"there is no {arguments.plugin}; build it, or name another with --plugin")
    return arguments


def save_failure(arguments: argparse.Namespace, runner: Runner, seed: int, program: Program, outcome: Outcome) -> str:
    """Shrinks the program for the first mode in which it failed, writes it down, and describes it."""
    mode, failure = next(iter(outcome.failures.items()))
    kind = failure.kind

    def still_fails(candidate: Program) -> bool:
        nonlocal failure
        found = runner.check(candidate, [mode]).failures.get(mode)
        if found is None or found.kind != kind:
            return False
        failure = found
        return True

    note = f"Seed {seed}, {', '.join(outcome.failures)}: {kind}"
    path = arguments.failures / f"seed-{seed}.c"
    path.parent.mkdir(parents=True, exist_ok=True)
    if mode in MODES:
        flags = [*MODES[mode].flags, COMMON[0], *arguments.flags, *(MODES[mode].options or ()), *arguments.sluice]
        note += f"\nFlags and options: {shlex.join(flags)}"
        # Each attempt on a hang takes the whole timeout.
        attempts = min(arguments.shrink, len(program)) if kind.endswith("hangs") else arguments.shrink
        program = shrink(program, still_fails, attempts)
    path.write_text("".join(f"// {line}\n" for line in note.splitlines()) + render_whole(program))
    return f"{note}\n{failure.detail}\nSaved as {path}\n"


def fuzz(arguments: argparse.Namespace, runner: Runner) -> bool:
    def try_seed(seed: int) -> tuple[Outcome, str]:
        program = make_program(seed, arguments.kernels, arguments.motifs)
        outcome = runner.check(program, arguments.modes)
        return outcome, save_failure(arguments, runner, seed, program, outcome) if outcome.failures else ""

    runner.prepare(arguments.modes)
    firings, failed = Firings(arguments.modes), 0
    pool = ThreadPoolExecutor(arguments.jobs)
    try:
        for outcome, description in pool.map(try_seed, range(arguments.seed, arguments.seed + arguments.count)):
            firings.add(outcome)
            if description:
                failed += 1
                print(description, flush=True)
            if failed == arguments.max_failures:
                break
            if firings.total % 100 == 0:
                print(f"{firings.total} of {arguments.count} programs", file=sys.stderr, flush=True)
    finally:
        pool.shutdown(cancel_futures=True)

    print(firings.table())
    rare = [name for name in arguments.require if firings.share(name) < LEAST_SHARE]
    if rare:
        print(f"Fired in under {LEAST_SHARE:.0%} of the programs: {', '.join(rare)}")
    print(f"{firings.total - failed} of {firings.total} programs agree")
    return not failed and not rare


def main() -> int:
    arguments = parse_arguments()
    if arguments.print:
        print(render_whole(make_program(arguments.seed, arguments.kernels, arguments.motifs)), end="")
        return 0
    with tempfile.TemporaryDirectory(prefix="sluice-fuzz-") as folder:
        runner = Runner(os.environ.get("SLUICE_CLANG", "clang-22"), os.environ.get("SLUICE_OPT", "opt-22"),
                        arguments.plugin.resolve(), arguments.flags, arguments.sluice, arguments.timeout,
                        arguments.memory, Path(folder))
        try:
            return 0 if fuzz(arguments, runner) else 1
        except Failure as failure:
            print(f"The runtime could not be built: {failure.detail}", file=sys.stderr)
            return 2
