"""Names what went wrong, from V8's text for an exception or from the way a worker died."""

import re
import signal

from toolhost.sandbox.forkserver import Death
from toolhost.sandbox.invocation import Failure, FailureKind, Invocation
from toolhost.sandbox.isolation import MIB, memory_allowance

# "file:line: message", the source line, a line of carets, and for an Error a blank line and its stack.
_HEADING = re.compile(r"(?P<file>[^\n:]*):(?P<line>-?\d{1,9}): ")
_CARETS = re.compile(r"\n( *)\^+\n(?=\n|\Z)")
_AUTHORS_FILE = re.compile(r"tool\.js|lib/[\w-]+")
_AUTHORS_FRAME = re.compile(rf"^ +at .*?\b({_AUTHORS_FILE.pattern}):(\d{{1,9}}):(\d{{1,9}})\b", re.MULTILINE)
_LINE_BREAK = re.compile("\r\n|[\n\r\u2028\u2029]")
_UNEXPECTED = re.compile("SyntaxError: Unexpected (identifier 'undefined'|strict mode reserved word)")

_OUT_OF_MEMORY = re.compile(
    r"out of memory|bad_alloc|invalid size error|allocation of \d+ bytes failed", re.I
)
_ALLOCATION_FAILED = re.compile(r"RangeError: (Array buffer allocation failed|[\w.]+: Out of memory)")
_CRASHES = (signal.SIGSEGV, signal.SIGTRAP, signal.SIGABRT, signal.SIGILL, signal.SIGBUS)
_SIGNAL_NAMES = {each.value: each.name for each in signal.Signals}
_SAYS_NOTHING = {
    "": "an empty string",
    "null": "null",
    "undefined": "undefined",
    "Error": "an error with no message",
    "[object Object]": "an object that is not an Error. Throw new Error(message) to see its message here",
    "<string conversion failed>": "a value that cannot be shown as text",
}


def from_exception(kind: FailureKind, text: str, invocation: Invocation) -> Failure:
    heading, carets, file = _HEADING.match(text), _carets_of_v8(text), "tool.js"
    if not heading or not carets:
        message, position = text[heading.end() if heading else 0 :].strip(), None
    else:
        message = text[heading.end() : carets.start()].rpartition("\n")[0]
        position = None
        if frame := _AUTHORS_FRAME.search(text, carets.end()):
            file, position = frame[1], (int(frame[2]), int(frame[3]))
        elif _AUTHORS_FILE.fullmatch(heading["file"]):
            file, position = heading["file"], (int(heading["line"]), len(carets[1]) + 1)
        elif kind == "syntax":
            position = int(heading["line"]), len(carets[1]) + 1

    if _ALLOCATION_FAILED.fullmatch(message):
        kind, message = "memory", out_of_memory(invocation).message
    elif kind == "result":
        reason = " ".join(message.removeprefix("TypeError: ").split())
        message = f"The result cannot be written as JSON: {reason}"
    elif message in _SAYS_NOTHING:
        message = f"The script threw {_SAYS_NOTHING[message]}."
    if position and file != "tool.js":
        return Failure(kind, message.removeprefix("Error: "), *position, file)
    line, column = _within(invocation.script, position) if position and position[0] > 0 else (None, None)
    if kind == "syntax" and position and line and line < position[0] and _UNEXPECTED.match(message):
        # What V8 did not expect is the worker's own line.
        message = "SyntaxError: Unexpected end of input"
    return Failure(kind, message.removeprefix("Error: "), line, column)


def _carets_of_v8(text: str) -> re.Match[str] | None:
    """A message may hold carets too, as a database's error does. Then the stack, if any, repeats them."""
    found = list(_CARETS.finditer(text))
    if not found:
        return None
    return found[-1] if found[-1].end() == len(text) else found[len(found) // 2]


def _within(script: str, position: tuple[int, int]) -> tuple[int, int]:
    """An unfinished script fails in the line that the worker appends."""
    lines = _LINE_BREAK.split(script.rstrip())
    return position if position[0] <= len(lines) else (len(lines), len(lines[-1]) + 1)


def from_death(death: Death, invocation: Invocation) -> Failure:
    if death.signal == signal.SIGPROF:
        return Failure(
            "timeout", f"Script terminated due to timeout: it used more than {invocation.cpu_ms} ms of CPU."
        )
    is_near_cap = death.peak_rss > memory_allowance(invocation.heap_mb)
    if _OUT_OF_MEMORY.search(death.stderr) or (death.signal in _CRASHES and is_near_cap):
        return out_of_memory(invocation)
    return Failure(
        "internal", f"The sandbox worker stopped ({cause_of(death)}). This is not the script's fault."
    )


def cause_of(death: Death) -> str:
    if death.signal:
        return f"by {_SIGNAL_NAMES.get(death.signal, death.signal)}"
    return death.stderr.strip()[-200:]


def out_of_memory(invocation: Invocation) -> Failure:
    total_mb = memory_allowance(invocation.heap_mb) // MIB
    limits = f"{invocation.heap_mb} MB of heap, and {total_mb} MB in all with typed arrays"
    return Failure("memory", f"The script ran out of memory: it may use {limits}.")


def past_deadline(invocation: Invocation) -> Failure:
    return Failure("deadline", f"The run took longer than {invocation.wall_seconds:g} s.")
