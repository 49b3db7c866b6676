"""Grows scripts one random command at a time. Each must be refused with its place, or keep the program's output.

usage: random_steps.py FIRST_SEED COUNT SCRATCH_FOLDER COMPILER...
"""

import random
import re
import subprocess
import sys
from pathlib import Path

KERNELS = Path(__file__).with_name("kernels.c")
FUNCTIONS = re.findall(r"^KERNEL void (\w+)", KERNELS.read_text(), re.MULTILINE)
FORMS = """accumulate L, distribute L, distribute L all, embed L N, fuse L L, interchange L L, isolate L N, overlay A,
    pack L A, peel L, reschedule L before L, reschedule A after L, reschedule A before A, select, share, sift L N, sink L, sink L N,
    skew L L N, skew L L -1, split L at N, split L at n - N, split L at L + 1, strip L N, tile L N, unroll L N,
    vectorize L N, vectorize L 8, privatize L A, separate L, flatten L""".split(",")
TRIES = 16


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def output_of(build: list[str], program: Path) -> str:
    built = run([*build, "-o", str(program)])
    return run([str(program)]).stdout if built.returncode == 0 else built.stderr


def grow(rng: random.Random, build: list[str], script: Path, function: str) -> int:
    """Leaves the commands that were accepted in the script, and returns their number."""
    lines = ["sluice 1", f"function {function}", "threshold 1"]
    check = [*build, "-mllvm", "-sluice-print-after=cache-tiles", "-S", "-emit-llvm", "-o", "/dev/null"]
    script.write_text("\n".join(lines))
    graph = run(check).stderr
    for _ in range(TRIES):
        choices = {
            "L": re.findall(r"^ +(?:map|loop|while|vector|unrolled) (\S+) =", graph, re.MULTILINE) or ["i"],
            "A": re.findall(r"^ +(?:array|transient) (\S+):", graph, re.MULTILINE),
            "N": ["1", "2", "2", "3", "4"],
        }
        line = " ".join(rng.choice(choices.get(word, [word])) for word in rng.choice(FORMS).split())
        script.write_text("\n".join([*lines, line]))
        result = run(check)
        if result.returncode == 0:
            lines.append(line)
            graph = result.stderr
        elif result.returncode != 1 or f"{script}:{len(lines) + 1}:" not in result.stderr:
            sys.exit(f"{script.read_text()}\n{result.stderr[-2000:]}")
    script.write_text("\n".join(lines))
    return len(lines) - 3


def main() -> None:
    first, count, folder = int(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3])
    folder.mkdir(parents=True, exist_ok=True)
    script, program = folder / "script", folder / "program"
    plain = [*sys.argv[4:], "-O2", "-g", "-ffp-contract=off", "-fno-crash-diagnostics", str(KERNELS)]
    expected = output_of([*plain, "-O0"], program)
    accepted = 0
    for seed in range(first, first + count):
        function = FUNCTIONS[seed % len(FUNCTIONS)]
        build = plain.copy()
        for option in [f"only=^{function}$", f"script={script}", "verify"]:
            build += ["-mllvm", f"-sluice-{option}"]
        accepted += grow(random.Random(seed), build, script, function)
        if output_of(build, program) != expected:
            sys.exit(f"seed {seed} changes the output:\n{script.read_text()}")
    print(f"{count} scripts, {accepted} commands accepted")


main()
