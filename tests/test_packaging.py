import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from tests.support.needs import program

ROOT = Path(__file__).parents[1]
SCRIPT = "const invoke = () => [llm.truncate('one two three', 2), new URL('http://a/b').pathname]"


def test_a_wheel_works_outside_the_checkout_and_without_node(tmp_path):
    program("npm")
    source, site = tmp_path / "source", tmp_path / "site"
    # A copy, because the build rewrites files that other tests are reading.
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".*cache", ".venv", ".git", "node_modules", "bundled")
    )
    (source / "node_modules").symlink_to(ROOT / "node_modules")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        wheel.extractall(site)
        names = set(wheel.namelist())
    shutil.rmtree(source)
    assert {"toolhost/bundled/templates/layout.html", "toolhost/bundled/sandbox/toolhost.d.ts"} <= names
    assert any(name.startswith("toolhost/bundled/static/") for name in names)

    (tmp_path / "probe.js").write_text(SCRIPT)
    # Without `site`, the editable install of the checkout is not seen.
    path = os.pathsep.join([str(site), sysconfig.get_path("purelib")])
    finished = subprocess.run(
        [sys.executable, "-S", "-m", "toolhost", "run", "probe.js"],
        cwd=tmp_path,
        env={"PYTHONPATH": path, "TOOLHOST_HOME": str(tmp_path / "home"), "PATH": ""},
        capture_output=True,
        text=True,
    )
    assert json.loads(finished.stdout or "null") == ["one two", "/b"], finished.stderr
