"""interrupt.py FILE COMMAND...: presses Ctrl-C once the file exists, and prints the command's exit status."""

import signal
import subprocess
import sys
import time
from pathlib import Path

signal.signal(signal.SIGINT, signal.default_int_handler)
with subprocess.Popen(sys.argv[2:]) as command:
    while command.poll() is None and not Path(sys.argv[1]).exists():
        time.sleep(0.02)
    command.send_signal(signal.SIGINT)
    print("status", command.wait())
