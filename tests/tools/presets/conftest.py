import re

import pytest

from toolhost.tools.presets import PRESETS

_OUTSIDE_ADDRESS = re.compile(r'(const (?:API|WEBHOOK) = ")https://[^/"]+')


@pytest.fixture
def install(host, web_server):
    """Saves a preset with its service's address turned to loopback, and gives a function that runs it."""

    def save(tool_name, secret=None):
        preset = next(preset for preset in PRESETS if preset.spec.tool_name == tool_name)
        script = _OUTSIDE_ADDRESS.sub(rf"\g<1>{web_server.url}", preset.spec.script)
        assert not re.search(r'"https://\w', script)
        tool = host.tools.save(preset.spec.changed(script=script), author="test")
        for alias in tool.spec.secret_aliases:
            host.services.vault.set(alias, secret)
            host.services.vault.bind(tool.id, alias, alias)

        def run(context=None, **arguments):
            return host.run(tool, preset.sample | arguments, context=context)

        return run

    return save
