"""End all that a shell command started, as soon as this program's input closes.

It runs as a process of its own, so that it outlives the agent however that ends: a closed terminal,
a kill or a crash closes the input too. It prints how many processes were still running.
"""

import os
import signal
import sys
from contextlib import suppress

import psutil

signal.signal(signal.SIGINT, signal.SIG_IGN)
mark, leader = sys.argv[1], sys.stdin.read()  # The input is the command's process id.
ended: set[psutil.Process] = set()
count = None
while count != len(ended):  # Until a round finds none, since one may start another meanwhile.
    count = len(ended)
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            # A daemon leaves the command's session, but keeps its environment.
            in_session = os.name != "nt" and str(os.getsid(process.pid)) == leader
            if (in_session or mark in process.environ()) and process.status() != "zombie":
                process.kill()
                ended.add(process)
print(count)
