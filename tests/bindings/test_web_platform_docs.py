import hmac
import re

from tests.support.manual import DOCS
from tests.support.scripts import output_of, run_script
from toolhost.bindings.catalog import BINDINGS

PAGE = (DOCS / "web-platform.md").read_text("utf-8")
EXAMPLES = re.findall(r"```js\n(.*?)```", PAGE, re.DOTALL)
TABLE = {
    name: answer == "Yes"
    for names, answer in re.findall(r"^\| (.*?) \| (Yes|No)\b", PAGE, re.MULTILINE)
    for name in re.findall(r"`(\w+)`", names)
}


def test_the_table_says_what_a_script_finds(host):
    body = "return Object.fromEntries(params.names.map((name) => [name, globalThis[name] !== undefined]))"
    assert output_of(host, body, {"names": list(TABLE)}) == TABLE


def test_the_table_has_every_standard_class():
    classes = {name for binding in BINDINGS.values() for name in binding.globals if name[0].isupper()}
    assert classes - TABLE.keys() == {"Buffer", "DOMParser"}


def test_the_first_example_sends_a_file_and_reads_a_page(host, web_server):
    run = run_script(host, EXAMPLES[0], {"url": web_server.on("/", "<h1>Thanks"), "csv": "a,b"})
    assert run.output == "Thanks"
    assert b'filename="report.csv"\r\nContent-Type: text/csv\r\n\r\na,b\r\n' in web_server.requests[0].body


def test_the_second_example_signs(host):
    host.services.vault.set("signer", "0123456789")
    declared = {"secret_contracts": [{"alias": "key"}], "options": {"secret_bindings": {"key": "signer"}}}
    run = run_script(host, EXAMPLES[1], {"payload": "hello"}, **declared)
    assert run.output == hmac.new(b"0123456789", b"hello", "sha512").hexdigest()
