"""Downloads packages with the user's own npm, which knows their registry, and bundles them.

No code of a package runs here. Versions are chosen and checked first, and only then is anything unpacked.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from toolhost.errors import InvalidError, LimitError, NotFoundError, UnavailableError
from toolhost.modules.packages.bundle import SHIPPED, Bundle, Lock, bundles_in, provided_node_modules
from toolhost.modules.packages.names import Wanted, is_from_registry, is_range, types_package
from toolhost.text import clip

STEP_SECONDS = 300
MAX_CHARACTERS = 50_000_000
"""Of a package's code, with all its subpaths."""
_CHECKOUTS_ESBUILD = Path(__file__).parents[3] / "node_modules" / "esbuild"
_DEPENDENCIES = ("dependencies", "optionalDependencies")
_FLAGS = (
    *("--ignore-scripts", "--no-bin-links", "--no-audit", "--no-fund", "--no-update-notifier", "--json"),
    *("--no-global", "--no-engine-strict", "--package-lock", "--lockfile-version=3"),
    *("--install-strategy=hoisted", "--omit-lockfile-registry-resolved"),
)
# As settings, since an older npm does not know them. There, the check of the lock does their work.
_REGISTRY_ONLY = {f"npm_config_allow_{kind}": "none" for kind in ("git", "remote", "file", "directory")}
_BUNDLE = "const m = await import(process.argv[1]); await m.bundlePackages(JSON.parse(fs.readFileSync(0)))"


def download(wanted: Wanted) -> Bundle:
    """The newest version in the range, with the typings from @types if it has none of its own."""
    name, ranges = wanted.name, {wanted.name: wanted.range or "latest"}
    with TemporaryDirectory(prefix="toolhost-npm-") as temporary:
        folder = Path(temporary) / "download"
        lock = _choose(folder, ranges)
        version = lock[f"node_modules/{name}"]["version"]
        _install(folder, lock)
        if not any((folder / "node_modules" / name).rglob("*.d.*ts")):
            types = types_package(name)
            with suppress(NotFoundError, InvalidError):
                lock = _choose(folder, {**ranges, types: f"<={version.partition('.')[0]}"})
            if types in lock[""]["dependencies"]:
                _install(folder, lock)
        kept = wanted.range if wanted.range and is_range(wanted.range) else f"^{version}"
        return _bundle(folder, lock, {name: kept})[name]


def build(lock: Lock) -> dict[str, Bundle]:
    """A bundle for each dependency of a project, at the very versions of its lock file."""
    ranges = lock.get("", {}).get("dependencies", {})
    wanted = {name: given for name, given in ranges.items() if not name.startswith("@types/")}
    for name, given in wanted.items():
        Wanted.read(f"{name}@{given}")
    with TemporaryDirectory(prefix="toolhost-npm-") as temporary:
        folder = Path(temporary) / "download"
        _install(folder, lock)
        return _bundle(folder, lock, wanted) if wanted else {}


def _choose(folder: Path, ranges: Mapping[str, str]) -> Lock:
    _write(folder / "package.json", {"dependencies": ranges})
    _npm(folder, next(iter(ranges)), "install", "--package-lock-only")
    lock: Lock = json.loads((folder / "package-lock.json").read_bytes())["packages"]
    _refuse_other_sources(lock)
    return lock


def _refuse_other_sources(lock: Lock) -> None:
    for path, entry in lock.items():
        owner = path.rpartition("node_modules/")[2] or "The project"
        sources = [
            pair for kind in (*_DEPENDENCIES, "peerDependencies") for pair in entry.get(kind, {}).items()
        ]
        for name, source in sources:
            if not is_from_registry(source) and any(other.endswith(f"node_modules/{name}") for other in lock):
                raise InvalidError(f"{owner} takes {name} from {clip(source, 200)}, which is not a registry.")
    for path, entry in lock.items():
        is_inside = path.startswith("node_modules/") and ".." not in path.split("/")
        if path and not (is_inside and (entry.get("integrity") or entry.get("inBundle"))):
            raise InvalidError(f"{clip(path, 200)} is not a package from a registry, with its integrity.")


def _install(folder: Path, lock: Lock, *, optional: bool = False) -> None:
    """Optional dependencies are mostly native programs."""
    _refuse_other_sources(lock)
    # An address would decide where npm asks, in place of the user's own settings.
    packages = {path: {k: v for k, v in entry.items() if k != "resolved"} for path, entry in lock.items()}
    root = packages.setdefault("", {})
    _write(folder / "package.json", root)
    _write(folder / "package-lock.json", {"lockfileVersion": 3, "packages": packages})
    subject = next(iter(root.get("dependencies", {})), "The project")
    kinds = ("--include=optional" if optional else "--omit=optional", "--omit=dev")
    _npm(folder, subject, "ci", "--prefer-offline" if optional else "--include=peer", *kinds)


def _bundle(folder: Path, lock: Lock, wanted: Mapping[str, str]) -> dict[str, Bundle]:
    out = folder.with_name("bundles")
    job = {
        "folder": str(folder),
        "lock": lock,
        "wanted": wanted,
        "provided": provided_node_modules(),
        "esbuild": str(_esbuild(folder.with_name("esbuild"))),
        "out": str(out),
    }
    bundler = (SHIPPED / "bundler.mjs").as_uri()
    finished = _run(folder, "node", "--input-type=module", "--eval", _BUNDLE, bundler, stdin=json.dumps(job))
    if finished.returncode:
        reason = next((line for line in finished.stderr.splitlines() if "ERROR: " in line), finished.stderr)
        raise InvalidError(f"{', '.join(wanted)} cannot be bundled. {reason.strip()[-500:]}")
    bundles = bundles_in(out)
    for name, bundle in bundles.items():
        if not bundle.code.entries:
            raise InvalidError(f"{name} {bundle.about.version} has no JavaScript to import.")
        if bundle.code.size > MAX_CHARACTERS:
            raise LimitError(f"{name} has {bundle.code.size:,} characters; the limit is {MAX_CHARACTERS:,}.")
    return bundles


def _esbuild(folder: Path) -> Path:
    """A program for one platform, so not in the wheel. It comes from npm's cache after the first time."""
    lock: Lock = json.loads((SHIPPED / "esbuild.json").read_bytes())
    version = lock["node_modules/esbuild"]["version"]
    with suppress(FileNotFoundError):
        if json.loads((_CHECKOUTS_ESBUILD / "package.json").read_bytes())["version"] == version:
            return _CHECKOUTS_ESBUILD
    _install(folder, {"": {"dependencies": {"esbuild": version}}, **lock}, optional=True)
    return folder / "node_modules" / "esbuild"


def _npm(folder: Path, subject: str, *arguments: str) -> None:
    finished = _run(folder, "npm", *arguments, *_FLAGS, f"--prefix={folder}")
    if not finished.returncode:
        return
    try:
        error = json.loads(finished.stdout)["error"]
    except (ValueError, KeyError):
        error = {"summary": finished.stderr[-500:]}
    code, summary = str(error.get("code")), clip(" ".join(str(error.get("summary")).split()), 500)
    if code in ("E404", "ETARGET", "ENOVERSIONS"):
        raise NotFoundError(f"npm did not find {subject}, or a package that it needs: {summary}")
    if code.startswith("EALLOW") or code == "EUNSUPPORTEDPROTOCOL":
        detail = clip(" ".join(str(error.get("detail", "")).split()), 300)
        raise InvalidError(f"{subject} needs a package that is not from a registry. {detail or summary}")
    if code in ("ERESOLVE", "EBADPLATFORM", "EINTEGRITY", "EUSAGE"):
        raise InvalidError(f"npm refused {subject}: {summary}")
    raise UnavailableError(f"npm could not download {subject}: {summary}")


def _run(folder: Path, program: str, *arguments: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
    path = shutil.which(program)
    if path is None:
        raise UnavailableError(
            f"Adding a package needs Node 20 or later with npm, and {program} is not on the PATH. Install "
            "it, or run `toolhost package add` on a machine that has it and uses the same database."
        )
    environment = {key: value for key, value in os.environ.items() if not key.startswith("TOOLHOST_")}
    try:
        return subprocess.run(
            [path, *arguments],
            cwd=folder,
            env=environment | _REGISTRY_ONLY,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=STEP_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise UnavailableError(f"{program} did not finish within {STEP_SECONDS} s.") from None


def _write(file: Path, value: object) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(value), "utf-8")
