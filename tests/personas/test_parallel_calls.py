import threading

from tests.support.model_servers import call
from tests.support.personas import store_body, store_persona
from toolhost import Persona, tool
from toolhost.personas.tool_calls import MAX_CALLS_IN_A_ROUND

PERSONA = Persona(system_prompt="Help.")


def test_safe_calls_overlap_and_keep_their_order(host, model, web_server):
    all_there = threading.Barrier(3, timeout=20)
    url = web_server.on("/meet", lambda _request: str(all_there.wait()))
    number = [{"name": "n", "type": "integer", "description": "A number"}]
    body = f"http.get('{url}'); n = params.n; sleep(61 - n * 20); chain.setCustomRaw('raw' + n); return n"
    store_body(host, "meet", body, parameters=number, parallel_safe=True)
    store_persona(host, tools=["meet"])
    model.will([call("meet", n=n) for n in (1, 2, 3)])
    reply = host.chat("Helper", "Go")
    assert ([run.output for run in reply.tool_executions], reply.text) == ([1, 2, 3], "raw1")


def test_other_calls_run_one_by_one_on_the_callers_thread(host, model):
    order = []

    @tool(parallel_safe=True)
    def safe():
        order.append("safe")

    @tool
    def plain():
        order.append(threading.current_thread())

    model.will([call("safe"), call("safe"), call("plain"), call("plain"), call("safe")], "Done")
    host.chat(PERSONA, "Go", tools=[safe, plain])
    assert order == ["safe", "safe", threading.current_thread(), threading.current_thread(), "safe"]


def test_a_flood_of_calls_is_answered_but_not_all_run(host, model):
    model.will([call("time") for _ in range(40)], "Done")
    assert len(host.chat(PERSONA, "Go", tools=["Time"]).tool_executions) == MAX_CALLS_IN_A_ROUND
    assert len(model.results()) == 40


def test_calls_under_way_are_kept_when_the_client_leaves(host, model):
    store_body(host, "slow", "sleep(200); return 'Slow'", parallel_safe=True)
    store_persona(host, tools=["slow", "Time"])
    model.will([call("slow"), call("time")])
    events = host.stream("Helper", "Go", conversation="c")
    next(event for event in events if event.type == "tool_finished")
    events.close()
    assert [use.state for use in host.personas.conversations.get("c").entries[1].tool_uses] == ["ok", "ok"]
