import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

SECRET = "s3cr3t value/of+the&vault"
KEY = "the-secret-key-of-this-site"

NOISY_PROCESS = f"""
import base64, logging, threading, urllib.parse, warnings
from toolhost import Toolhost
from toolhost.operations.logs import start_logging

with Toolhost() as host:
    host.services.vault.listeners.append(start_logging(host.settings).add)
    host.services.vault.set("token", {SECRET!r})
    value = host.services.vault.value("token")

library = logging.getLogger("library")
library.setLevel(logging.DEBUG)
library.info("chatter")
for _ in range(3):
    library.warning("sent %s", urllib.parse.quote(value), extra={{"sent": base64.b64encode(value.encode())}})
library.error("GET https://user:hunter22@example.com/a?token=in-the-query with Bearer abcdefghijklmnop")
library.error("thk_" + "a1" * 24 + " and {KEY} and the-password-of-the-proxy")
logging.getLogger("toolhost.x").info("one\\ntwo \\x1b[2J \\ud800", extra={{"run_id": "abc", "tool": "a b"}})
warnings.warn(value)

def fail():
    raise ValueError(value)

thread = threading.Thread(target=fail)
thread.start()
thread.join()
fail()
"""


@pytest.fixture
def log_in(home):
    def log_in(log_format):
        settings = {
            "TOOLHOST_LOG_FORMAT": log_format,
            "TOOLHOST_SECRET_KEY": KEY,
            "TOOLHOST_PROXY": "http://me:the-password-of-the-proxy@127.0.0.1:1",
        }
        command = [sys.executable, "-c", NOISY_PROCESS]
        log = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True).stderr
        for secret in (
            "s3cr3t",
            "czNjcjN0",
            "hunter22",
            "in-the-query",
            "abcdefg",
            "a1a1",
            KEY,
            "the-password",
        ):
            assert secret not in log
        return log

    return log_in


def test_every_json_line_parses_and_holds_no_secret(log_in):
    records = [json.loads(line) for line in log_in("JSON").splitlines()]
    loggers = [record["logger"] for record in records]
    assert loggers == ["library"] * 3 + ["toolhost.x", "py.warnings", "toolhost", "toolhost"]
    assert records[3]["run_id"] == "abc"
    assert all(record["traceback"].endswith("ValueError: REDACTED") for record in records[-2:])


def test_in_text_a_message_cannot_forge_a_record_or_steer_the_terminal(log_in):
    log = log_in("text")
    assert 'info toolhost.x one run_id=abc tool="a b"\n    two \\x1b[2J' in log
    assert sum(not line.startswith(" ") for line in log.splitlines()) == 7
