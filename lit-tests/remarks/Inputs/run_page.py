"""Runs the console blocks of a Markdown page in one shell, and checks that each command prints the lines shown."""

import re
import subprocess
import sys
from pathlib import Path

MARK = "-- next command --"


def main() -> None:
    blocks = re.findall(r"^```console\n(.*?)^```", Path(sys.argv[1]).read_text(encoding="utf-8"), re.M | re.S)
    steps = [step.splitlines() for step in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]]
    script = "".join(f"{step[0]} || exit 1\necho '{MARK}'\n" for step in steps)
    shell = subprocess.run(["bash", "-c", f"exec 2>&1\n{script}"], stdout=subprocess.PIPE, text=True, check=False)
    if shell.returncode:
        sys.exit(f"a command failed:\n{shell.stdout}")
    for (command, *lines), output in zip(steps, shell.stdout.split(MARK)):
        for line in lines:
            if not re.search("^" + ".*".join(map(re.escape, line.split("…"))) + "$", output, re.M):
                sys.exit(f"$ {command}\nshould print {line!r}, but printed:\n{output}")
    print(f"{len(steps)} commands ran")


main()
