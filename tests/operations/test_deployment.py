"""docs/deployment.md, run as it is written, on a real PostgreSQL and a real S3-compatible server."""

import json
import os
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

import httpx
import pytest

from tests.support.api import ok, refusal
from tests.support.embeddings import attach, embeddings, use_endpoint
from tests.support.manual import example
from tests.support.needs import program
from tests.support.ports import free_ports
from tests.support.postgres import PostgresServer
from tests.support.s3 import BUCKET, s3_server
from tests.support.scripts import output_of, store
from tests.support.waiting import wait_until
from toolhost import Toolhost

pytestmark = pytest.mark.slow

PAGE = "deployment.md"
NEW_KEY = "a-new-secret-key-for-the-rotation"


class Site:
    """The page's reader: a shell with the page's variables, in a folder of its own."""

    def __init__(self, folder, postgres, s3, opened):
        self.folder, self.postgres, self._opened = folder, postgres, opened
        self.variables = {
            "DB_ADMIN_URL": postgres.url,
            "DB_ADDRESS": urlsplit(postgres.url).netloc.partition("@")[2],
            "S3_URL": s3["AWS_ENDPOINT_URL"],
            "S3_BUCKET": BUCKET,
            "S3_KEY": s3["AWS_ACCESS_KEY_ID"],
            "S3_SECRET": s3["AWS_SECRET_ACCESS_KEY"],
            "PUBLIC_URL": "https://tools.example.com",
            **{
                f"NODE_{name}": f"http://127.0.0.1:{port}"
                for name, port in zip("AB", free_ports(2), strict=True)
            },
        }
        assert list(self.variables) == re.findall(r"^(\w+)=", example(PAGE, "Your addresses"), re.MULTILINE)
        self._environment = self.variables | {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "TOOLHOST_HOME": str(folder / "shell"),
            "TOOLHOST_PRIVATE_HOSTS": "127.0.0.1",
            "TOOLHOST_MAX_WORKERS": "4",
            "TOOLHOST_BUSY_SECONDS": "0.5",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        self.run(example(PAGE, "The database and the settings"))

    def run(self, commands, **variables):
        options = {"cwd": self.folder, "env": self._environment | variables, "text": True, "timeout": 150}
        done = subprocess.run(["bash", "-ec", commands], capture_output=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def toolhost(self, arguments):
        return self.run(f"set -a; . ./toolhost.env; toolhost {arguments}")

    def start(self, name):
        address = urlsplit(self.variables[f"NODE_{name}"])
        own = {
            "ADDRESS": address.hostname,
            "PORT": str(address.port),
            "TOOLHOST_HOME": f"{self.folder}/{name}",
        }
        with (self.folder / f"{name}.log").open("a") as log:
            node = subprocess.Popen(
                ["bash", "-ec", example(PAGE, "Each node")],
                cwd=self.folder,
                env=self._environment | own,
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
            )
        self._opened.callback(kill, node)
        return node

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def client(self, name, key):
        client = httpx.Client(
            base_url=f"{self.variables[f'NODE_{name}']}/api/v1",
            headers={"Authorization": f"Bearer {key}"},
            timeout=60,
            trust_env=False,
        )
        return self._opened.enter_context(client)

    def failed_checks(self, name):
        try:
            answer = httpx.get(f"{self.variables[f'NODE_{name}']}/readyz", timeout=60, trust_env=False)
        except httpx.TransportError:
            return ["listening"]
        return [check for check, finding in answer.json()["checks"].items() if finding != "ok"]

    def wait_until_ready(self, names):
        wait_until(lambda: not any(self.failed_checks(name) for name in names), 120)

    def set_secret_key(self, pattern):
        self.run(rf"sed -i -E 's/^(TOOLHOST_SECRET_KEY=)(.*)/\1{pattern}/' toolhost.env")


def kill(node):
    with suppress(ProcessLookupError):
        os.killpg(node.pid, signal.SIGKILL)
    node.wait()


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with s3_server(tmp_path_factory.mktemp("s3")) as environment:
        yield environment


@pytest.fixture
def site(tmp_path, s3):
    for name in ("psql", "curl", "openssl"):
        program(name)
    with PostgresServer() as postgres, ExitStack() as opened:
        yield Site(tmp_path, postgres, s3, opened)


def create(client, name, body):
    spec = dict.fromkeys(["name", "tool_name", "summary", "description"], name)
    return ok(client.post("/tools", json=spec | {"script": f"function invoke() {{ {body} }}"}), 201)["spec"]


@pytest.mark.timeout(400)
def test_two_nodes_act_as_one_site(site, web_server):
    node_a, node_b = site.start("A"), site.start("B")
    site.wait_until_ready("AB")
    key = site.toolhost("key create admin --admin")
    a, b = site.client("A", key), site.client("B", key)
    web_server.on("/embeddings", embeddings)
    ok(a.put("/embedding-model", json={"name": "words", "base_url": web_server.url}))

    assert site.run(example(PAGE, "Trying it")) == "A refund takes five days."
    assert ok(b.post("/tools/handbook/run"))["output"]["url"].startswith("https://tools.example.com/uploads/")
    assert not [file for name in "AB" for file in (site.folder / name).iterdir()]

    changes_hold_on_the_other_node(site, a, b)
    a_slow_tool_leaves_a_worker_for_the_others(b, web_server)

    site.toolhost("secret set token <<< a-value-to-keep-secret")
    node_b.terminate()
    assert node_b.wait(60) == 0
    site.set_secret_key(rf"{NEW_KEY},\2")
    node_b = a_dead_nodes_job_is_finished_by_the_other(site, node_a, a, b, web_server)

    site.toolhost("secret rotate-key")
    site.set_secret_key(NEW_KEY)
    site.toolhost("doctor")
    assert site.failed_checks("B") == []
    site.set_secret_key("a-key-that-was-never-used")
    assert site.start("A").wait(60) == 1
    assert "TOOLHOST_SECRET_KEY is the wrong one" in site.log("A")

    site.postgres.stop()
    assert "database" in site.failed_checks("B")
    # A library's complaints are JSON records too.
    wait_until(lambda: "dbos" in {json.loads(line)["logger"] for line in site.log("B").splitlines()}, 60)
    site.postgres.start()
    site.wait_until_ready("B")
    assert ok(b.post("/tools/handbook/run"))["status"] == "ok"

    site.postgres.stop()
    node_b.terminate()
    assert node_b.wait(60) == 0


def changes_hold_on_the_other_node(site, a, b):
    spec = create(a, "answer", "return 1")
    assert ok(b.post("/tools/answer/run"))["output"] == 1
    ok(a.put("/tools/answer", json={"spec": spec | {"script": "function invoke() { return 2 }"}}))
    assert ok(b.post("/tools/answer/run"))["output"] == 2

    limited = ok(a.post("/keys", json={"name": "limited", "rate_limit": 3}), 201)
    users = [site.client(name, limited["key"]) for name in "ABAB"]
    assert [user.post("/tools/answer/run").status_code for user in users] == [200, 200, 200, 429]
    a.delete(f"/keys/{limited['id']}").raise_for_status()
    assert refusal(users[1].post("/tools/answer/run")) == (401, "unauthenticated")

    ok(a.patch("/tools/answer", json={"enabled": False}))
    assert b.post("/tools/answer/run").is_client_error


def a_slow_tool_leaves_a_worker_for_the_others(node, web_server):
    release = Event()
    create(node, "slow", f"http.get('{web_server.on('/slow', lambda _: str(release.wait(60)))}')")
    with ThreadPoolExecutor(4) as threads:
        runs = [threads.submit(node.post, "/tools/slow/run") for _ in range(4)]
        wait_until(lambda: any(run.done() for run in runs))
        assert ok(node.post("/tools/handbook/run"))["status"] == "ok"
        release.set()
    assert sorted(run.result().status_code for run in runs) == [200, 200, 200, 503]


def a_dead_nodes_job_is_finished_by_the_other(site, node_a, a, b, web_server):
    asked, release = Event(), Event()
    web_server.on("/embeddings", lambda _request: (asked.set(), release.wait(120), "")[2])
    ok(a.put("/tools/handbook/documents/cars.txt", content="The car is red."), 202)
    assert asked.wait(60)
    web_server.on("/embeddings", embeddings)
    node_b = site.start("B")
    site.wait_until_ready("B")
    kill(node_a)
    release.set()
    wait_until(lambda: ok(b.get("/tools/handbook/documents/cars.txt"))["state"] == "ready", 60)
    assert ok(b.get("/tools/handbook/index?query=automobile"))["items"][0]["fragment"] == "The car is red."
    return node_b


def test_the_way_up_from_sqlite_keeps_tools_documents_uploads_and_keys(site, web_server):
    old = site.folder / "old"
    with Toolhost(old, database_url=f"sqlite:///{old}/toolhost.db") as host:
        url = output_of(host, "return upload.create('a.txt', btoa('from SQLite')).url")
        script = "function invoke() { return index.search('cat')[0].fragment }"
        use_endpoint(host.services.index, web_server)
        attach(host.services.index, store(host, script).id, "pets.txt", "The kitten sleeps.")
    key = site.run("toolhost key create shop", TOOLHOST_HOME=str(old))

    site.run(example(PAGE, "From SQLite to PostgreSQL"), OLD_HOME=str(old))
    site.start("A")
    site.wait_until_ready("A")
    node = site.client("A", key)
    assert ok(node.post("/tools/probe/run"))["output"] == "The kitten sleeps."
    assert node.get(site.variables["NODE_A"] + urlsplit(url).path).text == "from SQLite"
    assert re.search(r"uploads: [1-9]", site.toolhost("backup again.zip"))
