"""Opens a whole build's report in a headless browser, and prints what it shows. Then follows the first loop's link."""

import html
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SAY = """document.body.replaceChildren(Object.assign(document.createElement("output"), { textContent: said.join("\\n") }));"""
READ_INDEX = """const said = ["elements: " + [...new Set([...document.querySelectorAll("main *")].map((e) => e.localName))].sort()];
said.push("link: " + document.querySelector(".loops a").href, document.body.innerText);"""
READ_FILE = """const said = ["marked: " + [...document.querySelector(".line.marked").children].map((e) => e.textContent).join(" ")];"""


def read(page: Path, reader: str, fragment: str = "") -> str:
    """The reader is added to a copy beside the page, so that its links lead where the page's do."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        copy = page.with_suffix(".read.html")
        copy.write_bytes(page.read_bytes().replace(b"</body>", f"<script>{reader}{SAY}</script></body>".encode()))
        # The sandbox needs privileges that containers lack, and the page is our own.
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
        command = ["chromium", *options, f"--user-data-dir={profile}", f"{copy.as_uri()}#{fragment}"]
        dom = subprocess.run(command, capture_output=True, check=True, timeout=120, encoding="utf-8").stdout
    said = re.search("<output>(.*)</output>", dom, re.DOTALL)
    if not said:
        sys.exit(f"the script of {page} failed")
    return html.unescape(said[1])


def main() -> None:
    index = Path(sys.argv[1]).resolve()
    shown = read(index, READ_INDEX)
    link = re.search("^link: .*/(files/.*)#(.*)$", shown, re.MULTILINE)
    if not link:
        sys.exit("the first loop has no link")
    sys.stdout.buffer.write(f"{shown}\n{read(index.parent / link[1], READ_FILE, link[2])}\n".encode())


main()
