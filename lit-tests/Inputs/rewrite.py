#!/usr/bin/env python3
"""usage: rewrite.py SLUICE_OPT FILE OPTION...

Runs passes on the graphs of a file, and prints the results with their remarks, but without the summaries of loops.
A graph whose name begins with "twin" must stay as it is, with no passed remark; every other must change or get one.
There must be both kinds, and the results must parse back.
"""

import difflib
import re
import subprocess
import sys


def run(command: list[str], text: str = "") -> str:
    result = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, timeout=120, check=False)
    if result.returncode:
        sys.exit(result.returncode)
    return re.sub(r"  (reads|writes) .*", "", result.stdout)


def without_remarks(text: str, kinds: str = r"\w+") -> str:
    return re.sub(rf"^  # ({kinds}) .*\n", "", text, flags=re.MULTILINE)


def require_equal(expected: str, found: str, complaint: str) -> None:
    if expected != found:
        difference = difflib.unified_diff(expected.splitlines(True), found.splitlines(True))
        sys.exit(f"{complaint}:\n" + "".join(difference))


def main(tool: str, path: str, options: list[str]) -> None:
    rewritten = run([tool, path, "--remarks", *options])
    print(rewritten)
    require_equal(without_remarks(rewritten), run([tool], rewritten), "the results do not parse back")
    graphs = [re.split(r"^sdfg ", text, flags=re.MULTILINE)[1:]
              for text in (run([tool, path]), without_remarks(rewritten, "Analysis|Missed"))]
    if len({graph.startswith("twin") for graph in graphs[0]}) < 2:
        sys.exit("there must be a graph to rewrite, and a twin")
    for before, after in zip(*graphs):
        if before.startswith("twin"):
            require_equal(before, after, "a twin has changed")
        elif before == after:
            sys.exit(f"nothing has happened to {before.split()[0]}")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
