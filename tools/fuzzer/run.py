"""Builds a program in each mode, runs it, and compares what it prints with the plain build."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .render import RUNTIME, render
from .syntax import Program

COMMON = ("-ffp-contract=off", "-w")
REFERENCE = ("-O0",)


@dataclass(frozen=True)
class Mode:
    """A way to build. `options` are Sluice's; a mode that has None for them does not load it."""

    flags: tuple[str, ...]
    options: tuple[str, ...] | None
    through_opt: bool = False
    is_split: bool = False


FORCED = ("-sluice-force", "-sluice-verify")
MODES = {
    "default": Mode(("-O3", "-march=native"), ()),
    "forced": Mode(("-O2", "-g", "-fno-unroll-loops"), FORCED),
    "parallel": Mode(("-O2", "-fopenmp", "-fno-unroll-loops"), ("-sluice-parallel", *FORCED)),
    "opt": Mode(("-O2", "-fno-vectorize", "-fno-unroll-loops"), FORCED, through_opt=True),
    "lto": Mode(("-O2", "-g", "-flto", "-fuse-ld=lld"), FORCED, is_split=True),
    "thin": Mode(("-O3", "-march=native", "-flto=thin", "-fuse-ld=lld", "-Wl,--threads=1"), (), is_split=True),
    "openmp": Mode(("-O2", "-fopenmp", "-fno-unroll-loops"), FORCED),
    # These two test the generator: its programs must have no undefined behaviour.
    "asan": Mode(("-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"), None),
    "msan": Mode(("-O0", "-fsanitize=memory"), None),
}


class Failure(Exception):
    """`kind` is what went wrong, in a few words that stay the same while a program shrinks."""

    def __init__(self, kind: str, detail: str) -> None:
        super().__init__(kind)
        self.kind, self.detail = kind, detail


@dataclass
class Outcome:
    """For each mode: how it failed, and the kernels in which each passed remark appeared."""

    failures: dict[str, Failure] = field(default_factory=dict)
    fired: dict[str, dict[str, set[str]]] = field(default_factory=dict)


def passed_remarks(record: Path) -> dict[str, set[str]]:
    fired: dict[str, set[str]] = {}
    text = record.read_text(errors="replace") if record.exists() else ""
    for remark in re.findall(r"^--- !Passed\n(.*?)^\.\.\.", text, re.MULTILINE | re.DOTALL):
        fields = dict(re.findall(r"^(\w+): +'?([^'\n]*)", remark, re.MULTILINE))
        fired.setdefault(fields["Name"], set()).add(fields["Function"])
    return fired


def first_difference(expected: str, actual: str) -> str:
    for wanted, got in zip(expected.splitlines(), actual.splitlines()):
        if wanted != got:
            return f"expected {wanted}\n but got {got}"
    return "the output has another length"


@dataclass(frozen=True)
class Runner:
    clang: str
    opt: str
    plugin: Path
    flags: Sequence[str]
    options: Sequence[str]
    seconds: int
    megabytes: int
    folder: Path

    def call(self, what: str, command: Sequence[str | Path], *, limited: bool = True) -> str:
        """Runs a command within the limits of time and memory, and returns its output."""
        words = [str(word) for word in command]
        limit = f"ulimit -v {self.megabytes * 1024}; " if limited and self.megabytes else ""
        environment = {"OMP_NUM_THREADS": "3", "KMP_BLOCKTIME": "0", **os.environ, "TMPDIR": str(self.folder)}
        if not limited:  # A kernel that leaves by an error exit frees nothing.
            environment["ASAN_OPTIONS"] = "detect_leaks=0"
        with subprocess.Popen(["sh", "-c", f'ulimit -c 0; {limit}exec "$@"', "sh", *words], env=environment,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, errors="replace",
                              start_new_session=True) as process:
            try:
                output, errors = process.communicate(timeout=self.seconds)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise Failure(f"{what} hangs", shlex.join(words)) from None
        if process.returncode:
            raise Failure(f"{what} fails", f"{shlex.join(words)}\nexit status {process.returncode}\n{errors[:3000]}")
        return output

    def prepare(self, modes: Sequence[str]) -> None:
        """Compiles the runtime, once for all programs."""
        self.call("the compiler", [self.clang, "-O2", *COMMON, "-c", RUNTIME, "-o", self.folder / "runtime.o"])
        for name in modes:
            if MODES[name].options is None:
                flags = [*MODES[name].flags, "-O1", *COMMON]
                self.call("the compiler", [self.clang, *flags, "-c", RUNTIME, "-o", self.folder / f"{name}.o"])

    def output_of(self, source: Path, flags: Sequence[str], runtime: str = "runtime") -> str:
        binary = source.with_name("program")
        command = [self.clang, *flags, *COMMON, *self.flags, f"-I{RUNTIME.parent}"]
        self.call("the compiler", [*command, source, self.folder / f"{runtime}.o", "-o", binary, "-lm"])
        return self.call("the program", [binary], limited=runtime == "runtime")

    def output_in_mode(self, name: str, source: Path, record: Path) -> str:
        mode = MODES[name]
        if mode.options is None:
            return self.output_of(source, mode.flags, runtime=name)
        options = dict.fromkeys([*mode.options, *self.options])
        if not mode.through_opt:
            library = RUNTIME.with_name("library.c")
            at_link = ["-DSPLIT", str(library), f"-Wl,--load-pass-plugin={self.plugin}"] if mode.is_split else []
            return self.output_of(source, [
                *mode.flags, *at_link, f"-fpass-plugin={self.plugin}", "-fverify-intermediate-code",
                f"-foptimization-record-file={record}", "-foptimization-record-passes=sluice",
                *(word for option in options for word in ("-mllvm", option)),
            ])
        before, after = source.with_name("before.bc"), source.with_name("after.bc")
        self.call("the compiler", [self.clang, *mode.flags, *COMMON, *self.flags, f"-I{RUNTIME.parent}",
                                   "-c", "-emit-llvm", source, "-o", before])
        self.call("opt", [self.opt, "-load-pass-plugin", self.plugin, "-passes=sluice,verify", *options,
                          f"-pass-remarks-output={record}", "-pass-remarks-filter=sluice", before, "-o", after])
        return self.output_of(after, ["-O1"])

    def runs_without_plugin(self, name: str, source: Path) -> bool:
        try:
            self.output_of(source, MODES[name].flags)
        except Failure:
            return False
        return True

    def check_mode(self, name: str, source: Path, record: Path, expected: str) -> None:
        try:
            actual = self.output_in_mode(name, source, record)
        except Failure as failure:
            if failure.kind == "the program fails" and not self.runs_without_plugin(name, source):
                raise Failure("the program fails even without Sluice", failure.detail) from failure
            raise
        # The sanitizers' builds lay their arrays out otherwise, so their hashes differ. They need only run clean.
        if MODES[name].options is not None and actual != expected:
            plain_agrees = self.output_of(source, MODES[name].flags) == expected
            kind = "the results differ" if plain_agrees else "the results differ even without Sluice"
            raise Failure(kind, first_difference(expected, actual))

    def check(self, program: Program, modes: Sequence[str]) -> Outcome:
        outcome = Outcome()
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            source = Path(folder, "program.c")
            source.write_text(render(program))
            try:
                expected = self.output_of(source, REFERENCE)
            except Failure as failure:
                outcome.failures["reference"] = failure
                return outcome
            for name in modes:
                record = Path(folder, f"{name}.yaml")
                try:
                    self.check_mode(name, source, record, expected)
                except Failure as failure:
                    outcome.failures[name] = failure
                outcome.fired[name] = passed_remarks(record)
        return outcome
