"""Opens a report in a headless browser, uses it as a reader would, and prints what the page then shows."""

import html
import re
import subprocess
import sys
import tempfile
from pathlib import Path

READER = """<script>
const said = [], region = document.querySelector(".region");
const figures = () => [...region.querySelector(".model table").rows].slice(1).forEach((row) =>
  said.push([...row.cells].map((cell) => [...cell.childNodes].map((part) => part.textContent).join(" = ")).join(" | ")));
const click = (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
const shown = () => said.push("shown: " + region.querySelector(".after .step:not([hidden])").dataset.pass);
figures();
for (const field of region.querySelectorAll("input")) {
  field.value = field.name === "cache" ? 1000 : 200;
  field.dispatchEvent(new Event("input", { bubbles: true }));
}
said.push("typed");
figures();
shown();
click(region.querySelector(".steps button"));
shown();
click([...region.querySelectorAll(".before .node")].find((node) => node.textContent.includes("/ 3")));
said.push("marked: " + region.querySelector(".line.marked").textContent);
document.body.replaceChildren(Object.assign(document.createElement("output"), { textContent: said.join("\\n") }));
</script></body>"""


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        page = Path(folder, "page.html")
        page.write_text(Path(sys.argv[1]).read_text(encoding="utf-8").replace("</body>", READER), encoding="utf-8")
        # The sandbox needs privileges that containers lack, and the page is our own.
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
        command = ["chromium", *options, f"--user-data-dir={folder}/profile", page.as_uri()]
        dom = subprocess.run(command, capture_output=True, check=True, timeout=120, encoding="utf-8").stdout
    said = re.search("<output>(.*)</output>", dom, re.DOTALL)
    if not said:
        sys.exit("the page's script failed")
    sys.stdout.buffer.write(html.unescape(said[1]).encode() + b"\n")


main()
