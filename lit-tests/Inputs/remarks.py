#!/usr/bin/env python3
"""usage: remarks.py CLANG PLUGIN FILE [FLAG...]

Compiles a file with Sluice, and prints each of its remarks on one line, as "function Passed Name: message".
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path


def main(clang: str, plugin: str, source: str, flags: list[str]) -> None:
    words = [word for flag in flags for word in (["-mllvm", flag] if flag.startswith("-sluice-") else [flag])]
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "remarks.yaml")
        command = [clang, "-O2", "-g", f"-fpass-plugin={plugin}", "-mllvm", "-sluice-verify", *words, "-c",
                   "-emit-llvm", f"-foptimization-record-file={record}", "-foptimization-record-passes=sluice"]
        subprocess.run([*command, source, "-o", f"{folder}/output"], check=True)
        text = record.read_text()
    for kind, body in re.findall(r"^--- !(\w+)\n(.*?)^\.\.\.", text, re.MULTILINE | re.DOTALL):
        fields = dict(re.findall(r"^[ -]*(\w+): +'?(.*?)'?$", body, re.MULTILINE))
        print(f"{fields['Function']} {kind} {fields['Name']}:", fields["String"].replace("''", "'"))


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], sys.argv[3], sys.argv[4:])
