"""Builds a seeded sample of spellings with Sluice, and reports those that fall short of their kernel's best."""

import argparse
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .kernels import KERNELS
from .render import render
from .spelling import Spelling, all_spellings, sample

NEAR_BEST, WANTED_SHARE, TURNS, LIMIT_SECONDS = 0.75, 0.95, 3, 120
CLANG = os.environ.get("SLUICE_CLANG", "clang-22")


def run(command: Sequence[str | Path]) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, timeout=LIMIT_SECONDS).stdout


def compile_command(spelling: Spelling, folder: Path, flags: Sequence[str]) -> list[str | Path]:
    is_cpp = spelling.storage == "vector"
    source = folder / ("kernel.cpp" if is_cpp else "kernel.c")
    source.write_text(render(spelling))
    return [CLANG, *["--driver-mode=g++"] * is_cpp, "-O3", *flags, source, "-o", folder / str(spelling)]


def measure(spelling: Spelling, folder: Path) -> tuple[str, float]:
    """The checksum, and the seconds."""
    checksum, seconds = run([folder / str(spelling)]).split()
    return checksum, float(seconds)


def build_and_measure(spelling: Spelling, folder: Path, flags: Sequence[str]) -> tuple[str, float]:
    run(compile_command(spelling, folder, ["-march=native", *flags]))
    return measure(spelling, folder)


def speed_in_turns(spelling: Spelling, best: Spelling, folder: Path) -> float:
    """The load of a machine changes, so a spelling that seems slow is run again, in turns with the best one."""
    times = [(measure(best, folder)[1], measure(spelling, folder)[1]) for _ in range(TURNS)]
    return min(theirs for theirs, _ in times) / min(own for _, own in times)


def is_rewritten(spelling: Spelling, folder: Path, plugin: str) -> bool:
    record = folder / "remarks.yaml"
    run(compile_command(spelling, folder, [plugin, "-S", "-emit-llvm", f"-foptimization-record-file={record}",
                                           "-foptimization-record-passes=sluice"]))
    names = re.findall(r"^Name: +(\w+)", record.read_text(), re.MULTILINE)
    return any(name in spelling.kernel.remarks for name in names)


def check_remarks(spellings: Sequence[Spelling], folder: Path, plugin: str) -> int:
    missed = [spelling for spelling in spellings if not is_rewritten(spelling, folder, plugin)]
    for spelling in missed:
        print(f"{spelling}: none of {', '.join(spelling.kernel.remarks)}")
    print(f"{len(spellings) - len(missed)} of {len(spellings)} spellings get their kernel's rewrite")
    return bool(missed)


def compare_speeds(spellings: Sequence[Spelling], folder: Path, plugin: str) -> int:
    near = wrong = 0
    for kernel in KERNELS:
        own = [spelling for spelling in spellings if spelling.kernel == kernel]
        if not own:
            continue
        expected, plain = build_and_measure(all_spellings(kernel)[0], folder, [])
        results = {spelling: build_and_measure(spelling, folder, [plugin]) for spelling in own}
        least, best = min(((seconds, spelling) for spelling, (_, seconds) in results.items()), key=lambda pair: pair[0])
        print(f"{kernel.name}: {1e3 * plain:.2f} ms without Sluice, and {1e3 * least:.2f} ms as {best}", flush=True)
        for spelling, (checksum, seconds) in results.items():
            speed = least / seconds if least >= NEAR_BEST * seconds else speed_in_turns(spelling, best, folder)
            near += speed >= NEAR_BEST
            wrong += checksum != expected
            if checksum != expected or speed < NEAR_BEST:
                fault = ", WRONG RESULT" * (checksum != expected)
                print(f"  {spelling}: {speed:.2f} of that speed{fault}", flush=True)
    print(f"{near} of {len(spellings)} spellings reach {NEAR_BEST} of the speed of their kernel's best")
    return wrong > 0 or near < WANTED_SHARE * len(spellings)


def main() -> int:
    parser = argparse.ArgumentParser(prog="spellings", description=__doc__)
    parser.add_argument("--plugin", default="build/libSluice.so", help="the plugin (%(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="picks the sample (%(default)s)")
    parser.add_argument("--count", type=int, default=300, help="the size of the sample (%(default)s)")
    parser.add_argument("--only", default="", metavar="WORDS", help="keep those with all these, as in product,rows")
    parser.add_argument("--remarks", action="store_true", help="run nothing, and require each kernel's rewrite")
    parser.add_argument("--print", metavar="SPELLING", help="print the program with that name")
    options = parser.parse_args()
    if options.print:
        named = [spelling for kernel in KERNELS for spelling in all_spellings(kernel) if str(spelling) == options.print]
        if not named:
            parser.error(f"there is no spelling '{options.print}'; one is '{sample(1, 1)[0]}'")
        print(render(named[0]), end="")
        return 0
    words = {word for word in options.only.split(",") if word}
    spellings = [spelling for spelling in sample(options.seed, options.count) if words <= set(spelling.words)]
    if not spellings:
        parser.error("no spelling of the sample has those words")
    if not Path(options.plugin).is_file():
        parser.error(f"there is no plugin at {options.plugin}")
    with tempfile.TemporaryDirectory() as folder:
        act = check_remarks if options.remarks else compare_speeds
        return act(spellings, Path(folder), f"-fpass-plugin={Path(options.plugin).resolve()}")
