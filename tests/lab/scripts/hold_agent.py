"""As --exec-prefix: `hold_agent.py FOLDER AGENT...` holds a node's probe at a chosen moment, until the test lets it go.

FOLDER/NODE.hold names the moment: `login`, an operation (before the agent gets it), or `after` and an operation.
"""

import os
import socket
import sys
import time
from pathlib import Path

folder, *command = sys.argv[1:]
hold = Path(folder, f"{socket.gethostname()}.hold")
if not hold.exists():
    os.execvp(command[0], command)
moment = hold.read_text()


def wait_for_the_test(agent_input=None):
    hold.with_suffix(".held").touch()
    while hold.exists():
        time.sleep(0.02)
        if agent_input:
            os.write(agent_input, b"\n")  # a heartbeat, or a long wait would end the agent


if moment == "login":
    wait_for_the_test()
    os.execvp(command[0], command)

# The relay is the child, so that the login ends with the agent, as it does without one.
reading, writing = os.pipe()
if os.fork():
    os.dup2(reading, 0)
    os.execvp(command[0], command)
os.close(reading)
os.close(1)
os.close(2)
request = f'"operation":"{moment.removeprefix("after ")}"'.encode()
while data := os.read(0, 1 << 16):
    is_due = request in data and hold.exists()
    if is_due and not moment.startswith("after "):
        wait_for_the_test(writing)
    os.write(writing, data)
    if is_due and moment.startswith("after "):
        wait_for_the_test()
