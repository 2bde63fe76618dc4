"""A real S3-compatible server, SeaweedFS, on loopback."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager

from tests.support.needs import program
from tests.support.ports import free_ports

BUCKET = "toolhost"
_LISTENERS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


@contextmanager
def s3_server(folder):
    """Yields the environment variables that lead an S3 client to it. It has one empty bucket."""
    key = {"accessKey": "test", "secretKey": "test-secret"}
    config = folder / "s3.json"
    config.write_text(
        json.dumps({"identities": [{"name": "test", "credentials": [key], "actions": ["Admin"]}]})
    )
    ports = dict(zip(_LISTENERS, free_ports(len(_LISTENERS)), strict=True))
    command = [program("weed"), "server", "-s3", f"-dir={folder}", f"-s3.config={config}", "-ip=127.0.0.1"]
    command += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-s3.port.iceberg=0"]
    command += [f"-{name}={port}" for name, port in ports.items()]
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": key["accessKey"],
        "AWS_SECRET_ACCESS_KEY": key["secretKey"],
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, env={"PATH": os.defpath}, **quiet) as server:
        try:
            _wait_for(ports["s3.port"], server)
            _make_bucket(environment["AWS_ENDPOINT_URL"], key)
            yield environment
        finally:
            server.kill()


def _wait_for(port, server):
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise RuntimeError("weed stopped before it served S3")


def _make_bucket(url, key):
    from s3fs import S3FileSystem

    S3FileSystem(endpoint_url=url, key=key["accessKey"], secret=key["secretKey"]).mkdir(BUCKET)
