"""A registry on loopback for the real npm, with the two routes that an install asks for."""

import base64
import hashlib
import io
import json
import tarfile
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple
from urllib.parse import unquote

from tests.support.needs import program


class Link(NamedTuple):
    target: str


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.documents, self.tarballs = [], {}, {}

    def publish(self, name, files, version="1.0.0", **manifest):
        """`files` is the text of index.js, or texts and Links by path."""
        manifest = {"name": name, "version": version, **manifest}
        files = {"index.js": files} if isinstance(files, str) else files
        tarball, path = _tarball({"package.json": json.dumps(manifest), **files}), f"{name}/-/{version}.tgz"
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(tarball).digest()).decode()
        self.tarballs[path] = tarball
        document = self.documents.setdefault(name, {"name": name, "versions": {}})
        document["dist-tags"] = {"latest": version}
        dist = {"tarball": f"{self.url}/{path}", "integrity": integrity}
        document["versions"][version] = {**manifest, "dist": dist}


def _tarball(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for path, content in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            if isinstance(content, Link):
                member.type, member.linkname = tarfile.SYMTYPE, content.target
                archive.addfile(member)
            else:
                member.size = len(content.encode())
                archive.addfile(member, io.BytesIO(content.encode()))
    return data.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, registry = unquote(self.path[1:]), self.server
        registry.requests.append(path)
        document = registry.documents.get(path)
        body = json.dumps(document).encode() if document else registry.tarballs.get(path, b"")
        self.send_response(200 if body else 404)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def npm_registry(folder, monkeypatch):
    """npm asks no other while this lasts, and has a cache and settings of its own."""
    program("npm")
    with Registry() as registry:
        settings = {"registry": registry.url, "cache": folder / "cache", "userconfig": folder / "npmrc"}
        for name, value in {**settings, "noproxy": "127.0.0.1", "fetch_retries": 0}.items():
            monkeypatch.delenv(f"NPM_CONFIG_{name.upper()}", raising=False)
            monkeypatch.setenv(f"npm_config_{name}", str(value))
        Thread(target=registry.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield registry
        finally:
            registry.shutdown()
