"""Short ways to make personas and their tools."""

from tests.support.scripts import store
from toolhost import Persona


def store_persona(host, name="Helper", **fields):
    return host.personas.store.save(Persona(name=name, **{"system_prompt": "Help.", **fields}), author="test")


def store_body(host, tool_name, body, more="", **fields):
    """A stored tool whose `invoke(params)` is `body`."""
    return store(host, f"async function invoke(params) {{ {body} }}\n{more}", tool_name, **fields)


def text_of(events):
    return "".join(event.text for event in events if event.type == "text")
