"""What a server keeps after large storage writes and image reads, and what those cost another tool."""

import time
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import httpx
import psutil
from PIL import Image

from benchmarks.processes import toolhost_server
from benchmarks.timing import at_most, timed
from benchmarks.workloads import PARAMS, expect, new_host, new_key, store
from toolhost import Context
from toolhost.uploads import NewFile

READERS = 16
REST_SECONDS = 5
WRITES = """function invoke({ a }) {
  const value = "x".repeat(a * 1000);
  for (let n = 0; n < 400; n++) storage.set("key" + n, value, { ttl: 0.001 });
  return true;
}"""


def large_loads() -> None:
    with new_host() as host, toolhost_server(host) as (port, pid):
        photo = host.services.uploads.create(NewFile("photo.png", _photo()), Context()).short_url
        reads = f"function invoke() {{ return upload.getBase64('{photo}', 1e6).length > 0; }}"
        for name, script in (("writes", WRITES), ("reads", reads), ("other", reads)):
            store(host, name, script)
        url, headers = f"http://127.0.0.1:{port}/api/v1/tools", {"Authorization": f"Bearer {new_key(host)}"}

        def run(tool: str, size: int = 1) -> None:
            answer = client.post(f"/{tool}/run", json={"params": PARAMS | {"a": size}}).json()
            expect(answer["error"] or answer["output"], True)

        def megabytes(rest: float = REST_SECONDS) -> float:
            time.sleep(rest)
            server = psutil.Process(pid)
            return (
                sum(each.memory_full_info().pss for each in [server, *server.children(recursive=True)]) / 1e6
            )

        with httpx.Client(base_url=url, headers=headers, timeout=300, trust_env=False) as client:
            run("writes")
            start = megabytes()
            print(f"\nAll processes of a server that began with {start:.0f} MB of PSS")
            run("writes", 900)
            at_most("MB more after 400 values of 900 kB", megabytes() - start, 100)
            alone = timed(lambda: run("other"))()
            with ThreadPoolExecutor(READERS) as threads:
                crowd = threads.map(run, ["reads"] * READERS)
                time.sleep(0.5)
                beside = timed(lambda: run("other"))()
                list(crowd)
            # By then the spare sandbox workers have ended.
            kept = megabytes(1.5 * host.settings.worker_idle_seconds + REST_SECONDS) - start
            at_most(f"MB more after {READERS} reads of a 6000x4000 PNG", kept, 100)
            at_most("Another tool's read beside those, over its time alone", beside / alone, 3)


def _photo() -> bytes:
    file = BytesIO()
    noise = Image.effect_noise((1500, 1000), 40).convert("RGB")
    noise.resize((6000, 4000), Image.Resampling.NEAREST).save(file, "PNG")
    return file.getvalue()
