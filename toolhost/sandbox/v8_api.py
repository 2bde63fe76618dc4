"""Functions of V8's own API that mini-racer does not wrap. Its library exports them by their C++ names.

A `Local` is one pointer, and lasts until the callback that made it returns. The layouts are those of V8 14's
headers, which the pin on mini-racer keeps. Only `run` runs JavaScript.
"""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from typing import Any


class RejectMessage(ctypes.Structure):
    """v8::PromiseRejectMessage"""

    _fields_ = (("promise", c_void_p), ("event", c_int), ("reason", c_void_p))


class Source(ctypes.Structure):
    """v8::ScriptCompiler::Source"""

    _fields_ = (
        *(("text", c_void_p), ("name", c_void_p), ("line", c_int), ("column", c_int), ("options", c_int)),
        *(("source_map", c_void_p), ("host_options", c_void_p), ("cached_data", c_void_p)),
        ("hints_and_details", c_int64 * 16),
    )


class _MaybeInt(ctypes.Structure):
    _fields_ = (("is_given", c_bool), ("value", c_int))


RejectCallback = ctypes.CFUNCTYPE(None, RejectMessage)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "isolate": ("_ZN2v87Isolate10GetCurrentEv", c_void_p),
    "context": ("_ZN2v87Isolate17GetCurrentContextEv", c_void_p, c_void_p),
    "listen": (
        "_ZN2v87Isolate24SetPromiseRejectCallbackEPFvNS_20PromiseRejectMessageEE",
        *(None, c_void_p, RejectCallback),
    ),
    "hash": ("_ZN2v86Object15GetIdentityHashEv", c_int, c_void_p),
    "message": (
        "_ZN2v89Exception13CreateMessageEPNS_7IsolateENS_5LocalINS_5ValueEEE",
        *(c_void_p, c_void_p, c_void_p),
    ),
    "text": ("_ZNK2v87Message3GetEv", c_void_p, c_void_p),
    "line": ("_ZNK2v87Message13GetLineNumberENS_5LocalINS_7ContextEEE", _MaybeInt, c_void_p, c_void_p),
    "file": ("_ZNK2v87Message21GetScriptResourceNameEv", c_void_p, c_void_p),
    "is_string": ("_ZNK2v85Value12FullIsStringEv", c_bool, c_void_p),
    "write": (
        "_ZNK2v86String11WriteUtf8V2EPNS_7IsolateEPcmiPm",
        *(c_size_t, c_void_p, c_void_p, c_char_p, c_size_t, c_int, c_void_p),
    ),
    "string": (
        "_ZN2v86String11NewFromUtf8EPNS_7IsolateEPKcNS_13NewStringTypeEi",
        *(c_void_p, c_void_p, c_char_p, c_int, c_int),
    ),
    "compile": (
        "_ZN2v814ScriptCompiler20CompileUnboundScriptEPNS_7IsolateEPNS0_6SourceENS0_14CompileOptionsE"
        "NS0_13NoCacheReasonE",
        *(c_void_p, c_void_p, POINTER(Source), c_int, c_int),
    ),
    "create_cache": (
        "_ZN2v814ScriptCompiler15CreateCodeCacheENS_5LocalINS_13UnboundScriptEEE",
        *(c_void_p, c_void_p),
    ),
    "keep_positions": (
        "_ZN2v811CpuProfiler38UseDetailedSourcePositionsForProfilingEPNS_7IsolateE",
        *(None, c_void_p),
    ),
    "bind": ("_ZN2v813UnboundScript20BindToCurrentContextEv", c_void_p, c_void_p),
    "run": ("_ZN2v86Script3RunENS_5LocalINS_7ContextEEE", c_void_p, c_void_p, c_void_p),
    "throw": ("_ZN2v87Isolate14ThrowExceptionENS_5LocalINS_5ValueEEE", c_void_p, c_void_p, c_void_p),
}


def functions_of(library: ctypes.CDLL) -> dict[str, Any]:
    """Empty for a build that does not export them."""
    if not all(hasattr(library, symbol) for symbol, *_ in _SIGNATURES.values()):
        return {}
    return {
        name: ctypes.CFUNCTYPE(*types)((symbol, library)) for name, (symbol, *types) in _SIGNATURES.items()
    }
