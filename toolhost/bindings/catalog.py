"""Which module provides which global. Nothing is loaded until a script touches it."""

from dataclasses import dataclass
from functools import cache
from importlib import import_module

from toolhost.bindings.function import HostFunction
from toolhost.settings import BUNDLED


@dataclass(frozen=True)
class Binding:
    """Its globals come from sandbox_js/globals/<name>.ts; without that file, they are its host functions."""

    globals: tuple[str, ...]
    modules: tuple[str, ...] = ()
    """The modules of this package that hold the host functions named `<name>.*`."""


BINDINGS = {
    "base64": Binding(("atob", "btoa")),
    "chain": Binding(("chain",), ("chain",)),
    "clone": Binding(("structuredClone",)),
    "console": Binding(("console",)),
    "context": Binding(("context",), ("context",)),
    "crypto": Binding(("crypto",), ("crypto",)),
    "discourse": Binding(("discourse",), ("discourse", "agents")),
    "encoding": Binding(("TextEncoder", "TextDecoder"), ("encoding",)),
    "fetch": Binding(("fetch", "Headers", "Response"), ("fetch",)),
    "http": Binding(("http",), ("http",)),
    "index": Binding(("index",), ("index",)),
    "llm": Binding(("llm",), ("llm",)),
    "secrets": Binding(("secrets",), ("secrets",)),
    "sleep": Binding(("sleep",), ("sleep",)),
    "storage": Binding(("storage",), ("storage",)),
    "timers": Binding(("setTimeout", "clearTimeout")),
    "upload": Binding(("upload",), ("upload",)),
    "url": Binding(("URL", "URLSearchParams"), ("url",)),
}
RUNTIME_MODULES = ("clock", "integers", "intl", "parsing", "random", "result", "tasks")
"""Those in sandbox_js/runtime/modules."""


@cache
def functions_of(binding: str) -> dict[str, HostFunction]:
    modules = [import_module(f"toolhost.bindings.{name}") for name in BINDINGS[binding].modules]
    found = [
        value for module in modules for value in vars(module).values() if isinstance(value, HostFunction)
    ]
    return {function.name: function for function in found}


def find_function(name: str) -> HostFunction | None:
    binding = name.partition(".")[0]
    return functions_of(binding).get(name) if binding in BINDINGS else None


@cache
def javascript_of(module: str) -> str | None:
    file = BUNDLED / "sandbox" / f"{module}.js"
    return file.read_text("utf-8") if file.exists() else None


def prelude() -> str:
    module_of = {name: module for module, binding in BINDINGS.items() for name in binding.globals}
    members = ",".join(f'{name}:"{module}"' for name, module in module_of.items())
    return f"(MODULE_OF=>{javascript_of('prelude')})({{{members}}})"
