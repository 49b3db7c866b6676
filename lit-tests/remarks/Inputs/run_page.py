"""Runs the console blocks of a Markdown page in one shell, and checks that each command prints the lines shown."""

import re
import subprocess
import sys
from pathlib import Path

MARK = "-- next command --"


def pattern_for(line: str) -> str:
    """A number with a decimal point is a measurement, which varies, and so do the blanks that align it."""
    parts = [" *[0-9]+[.][0-9]+".join(map(re.escape, re.split(r" *[0-9]+\.[0-9]+", part))) for part in line.split("…")]
    return f"^{'.*'.join(parts)}$"


def main() -> None:
    blocks = re.findall(r"^```console\n(.*?)^```", Path(sys.argv[1]).read_text(encoding="utf-8"), re.M | re.S)
    steps = [step.splitlines() for step in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]]
    script = "".join(f"{step[0]} || exit 1\necho '{MARK}'\n" for step in steps)
    shell = subprocess.run(["bash", "-c", f"exec 2>&1\n{script}"], stdout=subprocess.PIPE, text=True, check=False)
    if shell.returncode:
        sys.exit(f"a command failed:\n{shell.stdout}")
    for (command, *lines), output in zip(steps, shell.stdout.split(MARK)):
        for line in lines:
            if not re.search(pattern_for(line), output, re.M):
                sys.exit(f"$ {command}\nshould print {line!r}, but printed:\n{output}")
    print(f"{len(steps)} commands ran")


main()
