"""Which module provides which global. Nothing is loaded until a script touches it."""

import json
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from toolhost.bindings.function import HostFunction
from toolhost.bindings.tools import function_for
from toolhost.settings import BUNDLED


@dataclass(frozen=True)
class Binding:
    """Its globals come from sandbox_js/globals/<name>.ts; without that file, they are its host functions."""

    globals: tuple[str, ...]
    modules: tuple[str, ...] = ()
    """The modules of this package that hold the host functions named `<name>.*`."""


BINDINGS = {
    "abort": Binding(("AbortController", "AbortSignal")),
    "base64": Binding(("atob", "btoa")),
    "blobs": Binding(("Blob", "File", "FormData")),
    "buffer": Binding(("Buffer",)),
    "chain": Binding(("chain",), ("chain",)),
    "clone": Binding(("structuredClone",)),
    "compression": Binding(("CompressionStream", "DecompressionStream")),
    "console": Binding(("console",)),
    "context": Binding(("context",), ("context",)),
    "crypto": Binding(("crypto", "Crypto"), ("crypto",)),
    "discourse": Binding(("discourse",), ("discourse", "agents")),
    "dom": Binding(("DOMParser",)),
    "encoding": Binding(("TextEncoder", "TextDecoder"), ("encoding",)),
    "events": Binding(("EventTarget", "Event", "CustomEvent", "ErrorEvent", "MessageEvent")),
    "exception": Binding(("DOMException",)),
    "fetch": Binding(("fetch", "Headers", "Request", "Response"), ("fetch",)),
    "http": Binding(("http",), ("http",)),
    "index": Binding(("index",), ("index",)),
    "llm": Binding(("llm",), ("llm",)),
    "mcp": Binding((), ("mcp",)),
    "pattern": Binding(("URLPattern",)),
    "scope": Binding(("self", "navigator", "performance", "Performance", "queueMicrotask", "reportError")),
    "secrets": Binding(("secrets",), ("secrets",)),
    "sleep": Binding(("sleep",), ("sleep",)),
    "sql": Binding(("sql",), ("sql",)),
    "storage": Binding(("storage",), ("storage",)),
    "streams": Binding(
        (
            *("ReadableStream", "ReadableStreamDefaultReader", "ReadableStreamDefaultController"),
            *("ReadableStreamBYOBReader", "ReadableStreamBYOBRequest", "ReadableByteStreamController"),
            *("WritableStream", "WritableStreamDefaultWriter", "WritableStreamDefaultController"),
            *("TransformStream", "TransformStreamDefaultController"),
            *("TextEncoderStream", "TextDecoderStream", "ByteLengthQueuingStrategy", "CountQueuingStrategy"),
        )
    ),
    "subtle": Binding(("SubtleCrypto", "CryptoKey"), ("subtle",)),
    "timers": Binding(("setTimeout", "clearTimeout", "setInterval", "clearInterval")),
    "tools": Binding(("tools",)),
    "upload": Binding(("upload",), ("upload",)),
    "url": Binding(("URL", "URLSearchParams"), ("url",)),
    "vars": Binding(("vars",), ("variables",)),
}
_OWN_GLOBALS = frozenset(
    (
        *("atob", "btoa", "chain", "structuredClone", "console", "context", "crypto", "discourse"),
        *("TextEncoder", "TextDecoder", "fetch", "Headers", "Response", "http", "index", "llm", "secrets"),
        *("sleep", "storage", "setTimeout", "clearTimeout", "upload", "URL", "URLSearchParams"),
    )
)
"""Properties of the global object from the start, which `var console = console || …` counts on.

Each costs every run some time, and would change what an older script's `var` of that name holds. Add none.
"""
_MODULE_OF = {name: module for module, binding in BINDINGS.items() for name in binding.globals}
_INHERITED = {name: module for name, module in _MODULE_OF.items() if name not in _OWN_GLOBALS}
INHERITED_JSON = json.dumps(_INHERITED, separators=(",", ":"))
REACH_INHERITED = frozenset(("this", "globalThis", "eval", "Function", "constructor", *_INHERITED))
"""The global object inherits the others, in a run whose code has one of these words."""
FOR_CODE = frozenset(
    (
        *("abort", "base64", "blobs", "buffer", "clone", "compression", "console", "crypto", "dom"),
        *(
            "encoding",
            "events",
            "exception",
            "pattern",
            "scope",
            "streams",
            "subtle",
            "timers",
            "tools",
            "url",
        ),
    )
)
"""The bindings that a model's own code has: `tools`, and those that reach nothing outside the run."""
_TOO_LARGE = ("compression", "dom", "streams")
"""For the heap of a run that does not use them."""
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
    binding, _, member = name.partition(".")
    if binding == "tools":
        return function_for(member[:200])
    return functions_of(binding).get(name) if binding in BINDINGS else None


@cache
def javascript_of(module: str) -> str | None:
    file = BUNDLED / "sandbox" / f"{module}.js"
    return file.read_text("utf-8") if file.exists() else None


@cache
def bindings_script() -> bytes:
    """Defines the modules without loading any, for a worker that keeps its program's bytecode."""
    sources = {name: javascript_of(name) for name in (*BINDINGS, *RUNTIME_MODULES) if name not in _TOO_LARGE}
    members = ",".join(f"{name}:{source}" for name, source in sources.items() if source)
    return f"const $bindings={{__proto__:null,{members}}}".encode()


def prelude() -> str:
    own = ",".join(f'{name}:"{module}"' for name, module in _MODULE_OF.items() if name in _OWN_GLOBALS)
    return f"(MODULE_OF=>{javascript_of('prelude')})({{{own}}})"
