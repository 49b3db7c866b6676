#!/usr/bin/env python3
"""usage: same_output.py CLANG PLUGIN FILE [FLAG...]

Builds a self-contained program plain, with Sluice, and with Sluice forced and verified, and requires that all three
print the same, and print something. Sluice's own options among the flags are kept from the plain build.
"""

import difflib
import itertools
import shlex
import subprocess
import sys
import tempfile

LIMIT_SECONDS = 120


def run(command: list[str]) -> str:
    try:
        result = subprocess.run(command, stdout=subprocess.PIPE, timeout=LIMIT_SECONDS, check=True)
    except subprocess.TimeoutExpired:
        sys.exit(f"no end after {LIMIT_SECONDS} s: {shlex.join(command)}")
    except subprocess.CalledProcessError as error:
        sys.exit(f"exit status {error.returncode}: {shlex.join(command)}")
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


def with_sluice(plugin: str, options: list[str]) -> list[str]:
    passed = [word for option in dict.fromkeys(options) for word in ("-mllvm", option)]
    return [f"-fpass-plugin={plugin}", "-fverify-intermediate-code", *passed]


def main(clang: str, plugin: str, source: str, flags: list[str]) -> None:
    common, options = split_flags(flags)
    driver = [clang, "--driver-mode=g++"] if source.endswith(".cpp") else [clang]
    builds: dict[str, list[str]] = {
        "plain": [],
        "default": with_sluice(plugin, options),
        "forced": with_sluice(plugin, [*options, "-sluice-force", "-sluice-verify"]),
    }
    printed: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, extra in builds.items():
            binary = f"{folder}/{name}"
            run([*driver, "-O3", "-ffp-contract=off", *extra, source, *common, "-o", binary, "-lm", "-pthread"])
            printed[name] = run([binary]).splitlines(keepends=True)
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
