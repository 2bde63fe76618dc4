import json

from click.testing import CliRunner

from tests.support.model_servers import OpenAIServer
from toolhost.cli.root import root


def model(*args):
    return CliRunner().invoke(root, ["model", *args])


def test_models_are_added_tested_chosen_and_removed(home):
    with OpenAIServer() as server:
        server.will_pass_the_test()
        options = ["--provider", "openai", "--model", "m", "--base-url", server.base_url]
        assert "the default" in model("add", "a", *options).stdout
        assert "the default" not in model("add", "b", *options).stdout
        assert model("test").stdout.endswith("OK\n")
        assert model("test", "b").exit_code == 1
    model("default", "b")
    model("remove", "a")
    assert [(one["name"], one["is_default"]) for one in json.loads(model("list", "--json").stdout)] == [
        ("b", True)
    ]
    assert server.base_url in model("list").stdout


def test_a_bad_url_is_named(home):
    refused = model("add", "a", "--provider", "openai", "--model", "m", "--base-url", "localhost")
    assert (refused.exit_code, "base_url: must be a URL" in refused.stderr) == (1, True)
