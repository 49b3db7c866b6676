"""The command line for Fortran and C++: builds each program several ways, and compares what they print."""

import argparse
import os
import re
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .cli import positive

LIMIT_SECONDS = 120
MODES: list[tuple[list[str], list[str]]] = [(["-O3", "-march=native"], []),
                                            (["-O2", "-g"], ["-mllvm", "-sluice-force", "-mllvm", "-sluice-verify"])]


@dataclass(frozen=True)
class Language:
    """`make_program` takes a seed and a number of kernels, and gives the sources of the kernels and of their caller."""

    name: str
    suffix: str
    compiler: str
    plugin_options: tuple[str, ...]
    make_program: Callable[[int, int], tuple[str, str]]


class Failure(Exception):
    """A compiler or a program has failed."""


def run(command: list[str], folder: str) -> "subprocess.CompletedProcess[str]":
    try:
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=LIMIT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise Failure(f"{command[0]} hangs") from None
    if result.returncode:
        raise Failure(f"{' '.join(command)} ends with {result.returncode}:\n{result.stderr[:1500]}")
    return result


def check(language: Language, sources: tuple[str, str], plugin: Path, folder: str) -> int:
    """Gives the number of kernels whose new code has run. What the plain compiler gets wrong does not count."""
    kernels, caller = "kernels" + language.suffix, "main" + language.suffix
    for name, text in zip((kernels, caller), sources):
        Path(folder, name).write_text(text)
    threads = ["-fopenmp"] if "$omp" in sources[0] else []

    def printed(*flags: str) -> "subprocess.CompletedProcess[str]":
        run([language.compiler, "-ffp-contract=off", *threads, *flags, "-c", kernels], folder)
        if not Path(folder, "main.o").exists():
            run([language.compiler, "-c", caller], folder)
        run([language.compiler, *threads, "kernels.o", "main.o", "-o", "program"], folder)
        return run(["./program"], folder)

    sluice = [*(f"{option}={plugin}" for option in language.plugin_options), "-mllvm", "-sluice-trace-entries"]
    try:
        expected = printed("-O0").stdout.splitlines()
    except Failure as failure:
        print(f"Skipped, since it fails without Sluice: {failure}", flush=True)
        return 0
    entered: set[str] = set()
    for flags, options in MODES:
        result = printed(*flags, *sluice, *options)
        entered.update(re.findall(r"(k\d+): the new code runs", result.stderr))
        lines = result.stdout.splitlines()
        if lines == expected:
            continue
        plain = printed(*flags).stdout.splitlines()
        wrong = [right for right, own, other in zip(expected, lines, plain) if own != right and other == right]
        if wrong or len(lines) != len(expected):
            calls = ", ".join("k{} in trial {}".format(*line.split()) for line in wrong[:4])
            raise Failure(f"with {' '.join(flags + options)}, these differ: {calls}")
    return len(entered)


def main(language: Language) -> int:
    build = Path(__file__).resolve().parents[2] / os.environ.get("SLUICE_BUILD_DIR", "build")
    parser = argparse.ArgumentParser(description=f"Compares {language.name} programs with and without Sluice.")
    add = parser.add_argument
    add("--seed", type=int, default=1, help="the first program's seed; the others follow it (1)")
    add("--count", type=positive, default=20, help="how many programs (20)")
    add("--kernels", type=positive, default=6, help="kernels in each program (6)")
    add("--plugin", type=Path, default=build / "libSluice.so", help="the plugin (libSluice.so in the build folder)")
    add("--failures", type=Path, default=build / "fuzz", help="where failing programs go (fuzz/ in the build folder)")
    add("--print", action="store_true", help="print the first program, and stop")
    arguments = parser.parse_args()
    if arguments.print:
        print("".join(language.make_program(arguments.seed, arguments.kernels)), end="")
        return 0
    failed = entered = 0
    for seed in range(arguments.seed, arguments.seed + arguments.count):
        sources = language.make_program(seed, arguments.kernels)
        try:
            with tempfile.TemporaryDirectory(prefix="sluice-fuzz-") as folder:
                entered += check(language, sources, arguments.plugin.resolve(), folder)
        except Failure as failure:
            failed += 1
            arguments.failures.mkdir(parents=True, exist_ok=True)
            path = arguments.failures / f"seed-{seed}{language.suffix}"
            path.write_text("".join(sources))
            print(f"Seed {seed}: {failure}\nSaved as {path}", flush=True)
    print(f"{arguments.count - failed} of {arguments.count} programs agree; new code ran in {entered} kernels")
    return 1 if failed else 0
