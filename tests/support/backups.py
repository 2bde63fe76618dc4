"""Looking inside backups and the sites that they fill."""

import json
from zipfile import ZipFile

from toolhost import Toolhost


def opened(settings):
    return Toolhost(settings.home, database_url=settings.database_url, secret_key=settings.secret_key)


def entries(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def contents(path):
    """Its rows and uploads, in an order that does not depend on the database."""
    found = {name: data for name, data in entries(path).items() if name != "manifest.json"}
    for table, entry in manifest(path)["tables"].items():
        lines = found[name := f"tables/{table}.jsonl"].splitlines()
        rows = (dict(zip(entry["columns"], json.loads(line), strict=True)) for line in lines)
        found[name] = sorted(json.dumps(row, sort_keys=True) for row in rows)
    return found


def manifest(path):
    return json.loads(entries(path)["manifest.json"])


def rewrite(path, changes):
    """An entry whose new value is None is left out."""
    kept = entries(path) | changes
    with ZipFile(path, "w") as archive:
        for name, data in kept.items():
            if data is not None:
                archive.writestr(name, data)
