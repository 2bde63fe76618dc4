import subprocess
import sys

import pytest

PROGRAM = """
import os, queue, signal
from toolhost.web.server.stop_signals import on_stop_signal

heard = queue.SimpleQueue()
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, lambda *_: None)
on_stop_signal(heard.put)
if os.fork() == 0:
    signal.raise_signal(signal.SIGTERM)
    os._exit(0)
os.wait()
signal.raise_signal(signal.SIGINT)
print(signal.Signals(heard.get()).name)
"""


@pytest.mark.slow
def test_a_signal_for_a_forked_child_is_not_heard():
    assert subprocess.check_output([sys.executable, "-c", PROGRAM], text=True) == "SIGINT\n"
