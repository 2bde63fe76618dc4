import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from base64 import urlsafe_b64decode
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.needs import program
from tests.support.web_server import Reply, WebServer

# They build the assets, and download packages.
pytestmark = pytest.mark.timeout(900)

ROOT = Path(__file__).parents[1]
SCRIPT = "const invoke = () => [llm.truncate('one two three', 2), new URL('http://a/b').pathname]"
TOOLS = ROOT / "tests" / "fixtures" / "package_tools"
# Stores each tool, runs it and keeps the run as a test.
KEEP_RUNS = """
import json, pathlib, sys
from toolhost import Toolhost, ToolSpec
from toolhost.accounts.caller import PYTHON
from toolhost.admin import secrets
from toolhost.vault.vault import ToolAlias

with Toolhost() as host:
    outcomes = {}
    for file in pathlib.Path(sys.argv[1]).iterdir():
        labels = dict.fromkeys(["name", "tool_name", "description", "summary"], file.stem)
        spec = ToolSpec(**labels, script=file.read_text(), parameters=[{"name": "url", "type": "string"}],
                        secret_contracts=[{"alias": "key"}])
        tool = host.tools.save(spec, author="test")
        secrets.save(host, PYTHON, "key", sys.argv[3], ["127.0.0.1"], [ToolAlias(tool.id, "key")])
        run = host.run(file.stem, {"url": sys.argv[2]})
        outcomes[file.stem] = run.error.message if run.error else run.output
        host.tests.keep(tool.id, run, author="test", name="usual")
    print(json.dumps(outcomes))
"""
TIDES = (
    "<html><head><title>Why the sea rises</title></head><body>"
    "<nav><a href='/join'>Subscribe</a></nav><article>"
    + "<p>The moon pulls the sea, and so, twice a day, the water rises along every coast.</p>" * 400
    + "<table>"
    + "".join(f"<tr><td>Day {day}</td><td class='height'>{day % 9}.5</td></tr>" for day in range(365))
    + "</table></article></body></html>"
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Where the wheel is unpacked."""
    program("npm")
    source, site = tmp_path_factory.mktemp("build") / "source", tmp_path_factory.mktemp("site")
    # A copy, because the build rewrites files that other tests are reading.
    left_out = (".venv", ".git", "node_modules", "bundled")
    # In these, other tests make files that are gone before they can be copied.
    changing = ("__pycache__", ".*cache", ".hypothesis", ".schemathesis")
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(*left_out, *changing))
    (source / "node_modules").symlink_to(ROOT / "node_modules")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        wheel.extractall(site)
    shutil.rmtree(source)
    return site


@pytest.fixture
def python(site, tmp_path):
    def run(*arguments, with_node=False):
        # Without `site`, the editable install of the checkout is not seen.
        path = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
        own = {
            "PYTHONPATH": path,
            "TOOLHOST_HOME": str(tmp_path / "home"),
            "TOOLHOST_PRIVATE_HOSTS": "127.0.0.1",
        }
        others = {name: value for name, value in os.environ.items() if not name.startswith("TOOLHOST_")}
        environment = (others if with_node else {"PATH": ""}) | own
        command = [sys.executable, "-S", *map(str, arguments)]
        finished = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout

    return run


def test_a_wheel_works_outside_the_checkout_and_without_node(site, python, tmp_path):
    bundled = site / "toolhost" / "bundled"
    for name in ("templates/layout.html", "sandbox/toolhost.d.ts", "packages/starter/zod/LICENSES.txt"):
        assert (bundled / name).is_file()
    licences = "".join(file.read_text("utf-8") for file in bundled.rglob("LICENSES.txt"))
    for package in ("@babel/parser", "acorn", "eslint-scope", "htmx.org", "monaco-editor"):
        assert re.search(rf"^{package} \d", licences, re.MULTILINE), package

    (tmp_path / "probe.js").write_text(SCRIPT)
    assert json.loads(python("-m", "toolhost", "run", "probe.js")) == ["one two", "/b"]


def test_tools_do_real_work_with_packages_from_the_registry_and_replay(python):
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()

    def check_token(request):
        signed, _, signature = request.headers["authorization"].removeprefix("Bearer ").rpartition(".")
        key.public_key().verify(urlsafe_b64decode(f"{signature}=="), signed.encode(), PKCS1v15(), SHA256())
        claims = json.loads(urlsafe_b64decode(signed.partition(".")[2] + "=="))
        return {"issuer": claims["iss"], "seconds": round(claims["exp"] - claims["iat"], -1)}

    wanted = ("luxon@3", "cheerio@1", "jose@6", "@octokit/core@7")
    python("-m", "toolhost", "package", "add", *wanted, with_node=True)
    with WebServer() as server:
        server.on("/tides", TIDES)
        server.on("/orders", [{"id": "7", "email": "a@example.com"}, {"id": 1.5, "email": "none"}])
        server.on("/token", check_token)
        server.on("/repos/acme/tides/issues", lambda request: {"number": 12, **request.json})
        server.on("*", Reply({"message": "Not Found"}, 404))
        outcomes = json.loads(python("-c", KEEP_RUNS, TOOLS, server.url, pem))
    assert outcomes == {
        "luxon": ["dimanche 29 mars, 18:15", [23, 24]],
        "zod": [{"id": 7, "email": "a@example.com", "tags": []}, ["id", "email"]],
        "cheerio": {"rows": 365, "highest": 8.5, "link": "/join"},
        "readability": {"title": "Why the sea rises", "hasStory": True, "hasMenu": False},
        "jose": {"issuer": "tides", "seconds": 300},
        "octokit": [12, "Low water", 404],
    }
    assert "6 passed" in python("-m", "toolhost", "test")
