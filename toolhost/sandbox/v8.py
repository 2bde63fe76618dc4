"""The one place that calls mini-racer's C library.

Its Python API has only asynchronous callbacks, and importing it would put asyncio in every worker.
Each isolate has a thread of its own. A callback runs on that thread and blocks the script; from there,
posting a task is fine, but any call that waits for the isolate would deadlock.
"""

import ctypes
import os
from collections.abc import Callable
from ctypes import c_char_p, c_uint8, c_uint64, c_void_p
from queue import SimpleQueue
from struct import Struct

_VALUE = Struct("=qQB")
"""The library's value: an integer or a pointer, a length and a type."""
_VALUE_BYTES = ctypes.c_char * _VALUE.size
_STRING, _ARRAY_BUFFER, _EXECUTE_EXCEPTION, _PARSE_EXCEPTION = 5, 102, 200, 201
_SIGNAL, _TASK_DONE, _WORK = 1, 2, 3
_CALLBACK = ctypes.CFUNCTYPE(None, c_uint64, c_void_p)
_SIGNATURES = {
    "mr_init_v8": (None, c_char_p, c_char_p),
    "mr_init_context": (c_uint64, _CALLBACK),
    "mr_free_context": (None, c_uint64),
    "mr_eval": (c_uint64, c_uint64, c_void_p, c_uint64),
    "mr_call_function": (c_uint64, c_uint64, c_void_p, c_void_p, c_void_p, c_uint64),
    "mr_alloc_string_val": (c_void_p, c_uint64, c_char_p, c_uint64, c_uint8),
    "mr_free_value": (None, c_uint64, c_void_p),
    "mr_make_js_callback": (c_void_p, c_uint64, c_uint64),
    "mr_low_memory_notification": (None, c_uint64),
    "mr_heap_stats": (c_void_p, c_uint64),
}
_OPTIMISE_LATER = "--invocation-count-for-maglev=5000 --invocation-count-for-turbofan=20000"
"""With no thread to do it on, optimising stops the script, and a short run ends before that has paid."""
_ANCHORS: list["Engine"] = []


def load_library(folder: str, heap_mb: int, jitless: bool) -> ctypes.CDLL:
    """Initialises V8 with no threads of its own, which is what lets the process fork afterwards."""
    (name,) = (name for name in os.listdir(folder) if name.startswith("libmini_racer."))  # noqa: PTH208
    library = ctypes.CDLL(f"{folder}/{name}")
    for function, (result, *arguments) in _SIGNATURES.items():
        getattr(library, function).restype = result
        getattr(library, function).argtypes = arguments
    # One more for the pages that V8 takes for itself.
    heap = f"--max-old-space-size={heap_mb + 1} --max-semi-space-size=1"
    flags = f"--single-threaded --expose-gc-as=$gc {heap} {'--jitless' if jitless else _OPTIMISE_LATER}"
    library.mr_init_v8(flags.encode(), os.fsencode(f"{folder}/icudtl.dat"))
    return library


class Value:
    """What a task gave. It lives as long as its isolate."""

    __slots__ = ("_length", "_type", "handle", "integer", "is_exception")

    def __init__(self, handle: int) -> None:
        self.handle = handle
        self.integer: int
        self.integer, self._length, self._type = _VALUE.unpack(_VALUE_BYTES.from_address(handle))
        self.is_exception: bool = self._type >= _EXECUTE_EXCEPTION

    @property
    def is_parse_exception(self) -> bool:
        return self._type == _PARSE_EXCEPTION  # type: ignore[no-any-return]

    def utf8(self) -> bytes:
        """A string, or V8's description of an exception."""
        is_text = self._type == _STRING or self.is_exception
        return ctypes.string_at(self.integer, self._length) if is_text else b""

    def memory(self) -> memoryview:
        if self._type != _ARRAY_BUFFER:
            raise TypeError(f"Expected an ArrayBuffer: {self.utf8()!r}")
        return memoryview((ctypes.c_char * self._length).from_address(self.integer)).cast("B")


class Engine:
    """Holds one isolate at a time. Tasks run in the order posted, and microtasks between them."""

    def __init__(self, library: ctypes.CDLL, on_signal: Callable[[], None], on_done: Callable[[int], None]):
        self._library = library
        self._isolate = 0
        self._work: Callable[[], None]

        def dispatch(reason: int, handle: int) -> None:
            if reason == _TASK_DONE:
                on_done(handle)
            else:
                (on_signal if reason == _SIGNAL else self._work)()
                library.mr_free_value(self._isolate, handle)

        self._callback = _CALLBACK(dispatch)

    def create_isolate(self) -> None:
        self._isolate = self._library.mr_init_context(self._callback)
        self._do_work = Value(self._library.mr_make_js_callback(self._isolate, _WORK))

    def free_isolate(self) -> None:
        self._library.mr_free_context(self._isolate)

    def string(self, utf8: bytes) -> int:
        handle: int = self._library.mr_alloc_string_val(self._isolate, utf8, len(utf8), _STRING)
        return handle

    def post_script(self, source: bytes) -> None:
        self._library.mr_eval(self._isolate, self.string(source), _TASK_DONE)

    def post_call(self, function: Value, this: int, arguments: Value) -> None:
        self._library.mr_call_function(self._isolate, function.handle, this, arguments.handle, _TASK_DONE)

    def make_signal(self) -> int:
        """A JavaScript function that calls `on_signal`. Waits for the isolate."""
        handle: int = self._library.mr_make_js_callback(self._isolate, _SIGNAL)
        return handle

    def post_in_scope(self, work: Callable[[], None], arguments: Value) -> None:
        """Does the work inside a JavaScript call, where V8's API may make handles."""
        self._work = work
        self.post_call(self._do_work, self._do_work.handle, arguments)

    def live_heap_bytes(self) -> int:
        """Collects garbage first. Waits for the isolate."""
        self._library.mr_low_memory_notification(self._isolate)
        statistics = Value(self._library.mr_heap_stats(self._isolate)).utf8()
        return int(statistics.partition(b'"used_heap_size":')[2].partition(b",")[0])


def keep_shared_state(library: ctypes.CDLL) -> None:
    """Makes an isolate that stays for good and that no script ever enters.

    With no isolate left, V8 drops its read-only heap; rebuilding that took a quarter of each run's CPU.
    The isolate's thread ends up waiting in Python, where it holds no lock of V8's, so forking is safe.
    """
    parked: SimpleQueue[None] = SimpleQueue()

    def park(_value: int) -> None:
        parked.put(None)
        SimpleQueue().get()

    anchor = Engine(library, lambda: None, park)
    _ANCHORS.append(anchor)
    anchor.create_isolate()
    anchor.post_script(b"0")
    parked.get()
