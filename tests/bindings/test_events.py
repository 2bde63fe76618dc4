from tests.support.node import assert_bodies_agree_with_node
from tests.support.scripts import run_body

TARGET = "const target = new EventTarget(), seen = [], on = target.addEventListener.bind(target);"


def test_events_agree_with_node(host):
    bodies = [
        """const listener = function (event) { seen.push([event.type, this === target, event.eventPhase]) };
        on("a", listener); on("a", listener);
        on("a", { handleEvent: () => seen.push("object") }, { once: true });
        target.dispatchEvent(new Event("a")); target.dispatchEvent(new Event("a"));
        target.removeEventListener("a", listener); target.dispatchEvent(new Event("a")); return seen""",
        """on("a", (event) => { event.preventDefault(); event.stopImmediatePropagation() });
        on("a", () => seen.push(1));
        return [true, false].map((cancelable) => target.dispatchEvent(new Event("a",
          { cancelable }))).concat(seen)""",
        """const later = () => seen.push("later");
        on("a", () => target.removeEventListener("a", later)); on("a", later);
        target.dispatchEvent(new Event("a")); return seen""",
        """const controller = new AbortController();
        on("a", () => seen.push(1), { signal: controller.signal });
        controller.abort(); target.dispatchEvent(new Event("a")); return seen""",
        "return [new CustomEvent('a', { detail: 1 }).detail, new CustomEvent('a').detail, CustomEvent.name]",
        "target.dispatchEvent({ type: 'a' })",
        "new Event()",
    ]
    assert_bodies_agree_with_node(host, [TARGET + body for body in bodies])


def test_signals_and_exceptions_agree_with_node(host):
    assert_bodies_agree_with_node(
        host,
        [
            """const controller = new AbortController(), { signal } = controller, seen = [signal.aborted];
            signal.onabort = (event) => seen.push(event.type, signal.aborted);
            controller.abort(); controller.abort("again");
            const { name, code, message } = signal.reason;
            return [seen, name, code, message, signal.reason instanceof DOMException, `${signal}`]""",
            """const [a, b] = [new AbortController(), new AbortController()];
            const any = AbortSignal.any([AbortSignal.any([a.signal, b.signal])]);
            b.abort(null); a.abort("late"); return [any.aborted, any.reason]""",
            "return AbortSignal.any([AbortSignal.abort('why')]).reason",
            """const signal = AbortSignal.timeout(1); await new Promise((done) => setTimeout(done, 20));
            signal.throwIfAborted()""",
            "new AbortSignal()",
            "AbortSignal.timeout('soon')",
            "const error = new DOMException('No', 'DataCloneError'); return [`${error}`, error.code]",
            "try { atob('*') } catch (error) { return [error instanceof DOMException, error.code] }",
        ],
    )


def test_a_listener_that_throws_is_logged_and_stops_no_other(host):
    body = """on("a", () => { throw new Error("Oops") }); on("a", () => seen.push(1));
        target.dispatchEvent(new Event("a")); return seen"""
    run = run_body(host, TARGET + body)
    assert run.output == [1]
    assert run.logs[0].message.startswith("Uncaught Error: Oops")
