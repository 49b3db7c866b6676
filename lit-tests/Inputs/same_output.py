#!/usr/bin/env python3
"""usage: same_output.py CLANG PLUGIN FILE [--enters[=FUNCTION,...]] [--remarks=FILE] [FLAG...]

Builds a self-contained program plain, with Sluice, and with Sluice forced and verified, and requires that all three
print the same, and print something. Sluice's own options among the flags are kept from the plain build. With
-fuse-ld=lld, the linker loads the plugin too.

With --enters, the default build must also get past a guard in each function that was rewritten, of which there must be
one, or else in each of those that are named. --remarks then keeps the remarks of that build in a file.
"""

import difflib
import itertools
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

LIMIT_SECONDS = 120


def run(command: list[str], stream: str = "stdout") -> str:
    """What the command prints on that stream."""
    try:
        result = subprocess.run(command, capture_output=True, timeout=LIMIT_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        sys.exit(f"no end after {LIMIT_SECONDS} s: {shlex.join(command)}")
    errors = result.stderr.decode(errors="backslashreplace")
    if result.returncode:
        sys.exit(f"{errors}exit status {result.returncode}: {shlex.join(command)}")
    if stream == "stderr":
        return errors
    sys.stderr.write(errors)
    return result.stdout.decode(errors="backslashreplace")


def split_flags(flags: list[str]) -> tuple[list[str], list[str]]:
    """Separates clang's flags from Sluice's options, which may come with or without -mllvm."""
    common: list[str] = []
    options: list[str] = []
    for flag in flags:
        if not flag.startswith("-sluice-"):
            common.append(flag)
            continue
        options.append(flag)
        if common[-1:] == ["-mllvm"]:
            common.pop()
    return common, options


def with_sluice(plugin: str, options: list[str], common: list[str]) -> list[str]:
    at_link = [f"-Wl,--load-pass-plugin={plugin}"] if "-fuse-ld=lld" in common else []
    passed = [word for option in dict.fromkeys(options) for word in ("-mllvm", option)]
    return [f"-fpass-plugin={plugin}", *at_link, *passed]


def require_entries(build: list[str], binary: str, named: list[str]) -> str:
    """Gives the remarks."""
    tracing = ["-mllvm", "-sluice-trace-entries", "-mllvm", "-sluice-trace-guards", "-Rpass-analysis=sluice",
               "-Rpass=sluice"]
    remarks = run([*build, *tracing, "-o", binary], "stderr")
    wanted = named or re.findall(r"remark: loops in '(.*)': .*; [1-9]\d* generated anew", remarks)
    if not wanted:
        sys.exit("the default build rewrites no function")
    trace = run([binary], "stderr")
    entered = re.findall(r"^sluice: (.*): the new code runs$", trace, re.MULTILINE)
    # The name of a C++ function may be given without its parameters.
    missing = [name for name in wanted if not any(own == name or own.startswith(f"{name}(") for own in entered)]
    if missing:
        sys.exit(f"{trace}the default build never runs the new code of {', '.join(missing)}")
    return remarks


def main(clang: str, plugin: str, source: str, flags: list[str]) -> None:
    enters = [flag for flag in flags if flag.partition("=")[0] == "--enters"]
    keeps = [flag for flag in flags if flag.startswith("--remarks=")]
    common, options = split_flags([flag for flag in flags if flag not in enters + keeps])
    driver = [clang, "--driver-mode=g++"] if source.endswith(".cpp") else [clang]
    is_fortran = source.endswith(".f90")
    verify = [] if is_fortran else ["-fverify-intermediate-code", "-Werror=pass-failed"]
    builds: dict[str, list[str]] = {
        "plain": [],
        "default": verify + with_sluice(plugin, options, common),
        "forced": verify + with_sluice(plugin, [*options, "-sluice-force", "-sluice-verify"], common),
    }
    commands = {name: [*driver, "-O3", "-ffp-contract=off", *extra, source, *common, "-lm", "-pthread"]
                for name, extra in builds.items()}
    printed: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, command in commands.items():
            command += ["-module-dir", folder] if is_fortran else []
            binary = f"{folder}/{name}"
            run([*command, "-o", binary])
            printed[name] = run([binary]).splitlines(keepends=True)
        if enters:
            named = [name for flag in enters for name in flag.partition("=")[2].split(",") if name]
            remarks = require_entries(commands["default"], f"{folder}/traced", named)
            for flag in keeps:
                Path(flag.partition("=")[2]).write_text(remarks)
    if not printed["plain"]:
        sys.exit("the program prints nothing, so there is nothing to compare")
    for name, lines in printed.items():
        if lines != printed["plain"]:
            difference = difflib.unified_diff(printed["plain"], lines, "plain", name, n=1)
            sys.exit(f"the {name} build prints something else:\n" + "".join(itertools.islice(difference, 40)))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], sys.argv[3], sys.argv[4:])
