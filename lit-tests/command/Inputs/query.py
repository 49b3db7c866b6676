"""query.py FILE EXPRESSION...: prints each expression, in which `data` is the file's JSON."""

import json
import sys
from pathlib import Path

data = json.loads(Path(sys.argv[1]).read_bytes())
for expression in sys.argv[2:]:
    sys.stdout.buffer.write(f"{eval(expression, {'data': data})}\n".encode())
