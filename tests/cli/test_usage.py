import json

from click.testing import CliRunner

from tests.support.model_servers import OpenAIServer
from toolhost.cli.root import root


def toolhost(line):
    return CliRunner().invoke(root, line.split())


def test_a_price_a_budget_and_the_usage_that_spends_it(home):
    with OpenAIServer() as server:
        add = f"model add a --provider ollama --model m --base-url {server.base_url}"
        toolhost(add)
        assert "no price" in toolhost("budget set site --cost 0.05").stderr
        toolhost(f"{add} --force --input-price 1000 --output-price 1000")
        server.will_pass_the_test()
        assert toolhost("model test").exit_code == 0
        assert "This site's daily budget for models is spent" in toolhost("model test").stderr
    assert toolhost("usage --by model").stdout.splitlines()[1].split() == ["a", "3", "33", "21", "$0.0540"]
    assert json.loads(toolhost("usage --json --model other").stdout)["total"]["requests"] == 0
    assert toolhost("budget list").stdout.split()[-3:] == ["54", "$0.0540", "yes"]


def test_set_changes_only_what_it_is_given(home):
    toolhost("budget set user Sam --tokens 1000")
    assert "the user sam is 1,000 tokens or $2.00." in toolhost("budget set user sam --cost 2").stdout
    assert "is $2.00." in toolhost("budget set user sam --tokens none").stdout
    assert "needs tokens, a cost, or both" in toolhost("budget set user sam --cost none").stderr
    assert [toolhost("budget remove user sam").exit_code for _ in range(2)] == [0, 1]
