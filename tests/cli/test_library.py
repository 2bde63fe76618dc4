import json

from click.testing import CliRunner

from tests.support.libraries import tax, tax_with_a_tested_user
from toolhost.cli.root import root


def library(*args):
    return CliRunner().invoke(root, ["library", *map(str, args)])


def test_a_file_becomes_a_library_with_versions(host, tmp_path):
    file = tmp_path / "Tax.ts"
    file.write_bytes(f"\ufeff{tax(19)}\r\n".encode())
    assert library("save", file, "--description", "VAT").stdout == "Saved lib/tax as version 1.\n"
    assert library("save", file).stdout == "Unchanged: lib/tax (version 1)\n"
    file.write_text(tax(7))
    library("save", file)
    assert library("restore", "tax", 1).stdout == "Saved lib/tax as version 3.\n"
    assert "while you were editing version 1" in library("save", file, "--base-version", 1).stderr
    assert library("show", "lib/tax").stdout == f"{tax(19)}\n"
    assert library("show", "tax", "--version", 2).stdout == f"{tax(7)}\n"
    assert [each["number"] for each in json.loads(library("versions", "tax", "--json").stdout)] == [3, 2, 1]
    assert library("list").stdout.splitlines()[1].split() == ["lib/tax", "3", "VAT"]
    assert library("delete", "tax").stdout == "Deleted lib/tax.\n"


def test_a_change_that_breaks_a_tool_prints_the_difference(host, tmp_path):
    tax_with_a_tested_user(host)
    file = tmp_path / "tax.ts"
    file.write_text(tax(7))
    refused = library("save", file)
    assert refused.exit_code == 1
    assert " ".join(refused.stdout.split()) == "FAIL price: A hundred output (- expected, + got): -119 +107"
    assert library("users", "tax").stdout == "price\n"
    assert "Replayed 1 test of 1 tool." in library("save", file, "--force").stdout
    assert host.run("price").output == 107
