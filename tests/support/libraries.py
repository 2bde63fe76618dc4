"""Libraries, and a tool that uses one."""

from tests.support.scripts import store
from toolhost.accounts.caller import PYTHON
from toolhost.admin import libraries
from toolhost.modules.libraries import LibrarySpec

PRICE = "import { gross } from 'lib/tax'; export default () => gross(100)"


def tax(rate):
    return f"export const gross = (net: number) => net + {rate}"


def add(host, name, script, **more):
    return libraries.save(host, PYTHON, LibrarySpec(name=name, script=script), **more)


def tax_with_a_tested_user(host):
    """The tool `price` has a test that expects 119."""
    library, tool = add(host, "tax", tax(19)), store(host, PRICE, "price")
    host.tests.keep(tool.id, host.run("price"), author="ada", name="A hundred")
    return library
