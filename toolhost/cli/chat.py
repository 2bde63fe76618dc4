import getpass
import sys
from contextlib import closing
from dataclasses import replace

import click

from toolhost.accounts.caller import CLI, Caller
from toolhost.admin import conversations
from toolhost.cli.output import json_option, note, plain, print_json
from toolhost.errors import InvalidError, ToolhostError
from toolhost.host import Toolhost, as_context
from toolhost.personas import events
from toolhost.personas.chats import Events
from toolhost.personas.events import Reply, TurnError
from toolhost.personas.options import ChatOptions
from toolhost.text import clip
from toolhost.uploads.given import checked_files

_FAREWELLS = ("/exit", "/quit")
_RETRY = "/retry"
_ATTACH = "/attach"


@click.command("chat")
@click.argument("persona")
@click.option("-m", "--message", metavar="TEXT", help="Say this, print the answer and end.")
@click.option("--file", "files", metavar="PATH", multiple=True, help="Attach it to the first message.")
@click.option("--user", metavar="USERNAME", help="Speak as this forum user.")
@click.option("--conversation", metavar="ID", help="Go on with an earlier conversation.")
@json_option
def chat_command(
    persona: str,
    message: str | None,
    files: tuple[str, ...],
    user: str | None,
    conversation: str | None,
    as_json: bool,
) -> None:
    """Talk to a persona. Answers go to stdout, and tool activity to stderr."""
    if as_json and message is None:
        raise click.UsageError("--json needs -m.")
    context = as_context({"username": user})
    options = ChatOptions("cli", context, conversation, caller=CLI, files=files, can_ask=message is None)
    with Toolhost() as host:
        if message is None:
            _converse(host, persona, options)
        elif as_json:
            _answer_as_json(host, persona, message, options)
        else:
            _say_how_to_go_on(_Screen().show(host.personas.stream(persona, message, options)).conversation_id)


def _say_how_to_go_on(conversation: str) -> None:
    note(f"To go on later, add --conversation {conversation}")


def _answer_as_json(host: Toolhost, persona: str, message: str, options: ChatOptions) -> None:
    try:
        print_json(host.personas.chat(persona, message, options).model_dump(mode="json"))
    except TurnError as error:
        print_json(
            {**error.reply.model_dump(mode="json"), "error": {"kind": error.code, "message": str(error)}}
        )
        sys.exit(1)


def _converse(host: Toolhost, persona: str, options: ChatOptions) -> None:
    host.services.models.get(host.personas.store.get(persona).spec.model)
    note(f"Talking to {persona}. Ctrl+C stops an answer; {_RETRY} asks for it again; Ctrl+D or /exit ends.")
    note(f"{_ATTACH} PATH adds a file to your next message.")
    screen, max_bytes = _Screen(options.conversation), host.settings.limits.upload_bytes
    files = checked_files(options.files, max_bytes)
    while (message := _next_message()) is not None:
        try:
            command, _, path = message.partition(" ")
            if command == _ATTACH:
                files += checked_files([path.strip().strip("'\"")], max_bytes)
                note(f"Attached: {', '.join(file.filename for file in files)}")
                continue
            turn = _turn(
                host, persona, message, replace(options, conversation=screen.conversation, files=files)
            )
            files = files if message == _RETRY else []
            reply = screen.show(turn)
            while reply.approvals:
                reply = screen.show(_decide(host, reply))
        except (KeyboardInterrupt, click.Abort):
            note("Stopped.")
        except ToolhostError as error:
            note(f"Error: {error}")
    if screen.conversation:
        _say_how_to_go_on(screen.conversation)


def _turn(host: Toolhost, persona: str, message: str, options: ChatOptions) -> Events:
    if message != _RETRY:
        return host.personas.stream(persona, message, options)
    if not (options.conversation and host.personas.conversations.get(options.conversation).ending.notice):
        raise InvalidError("There is no unfinished answer to ask for again.")
    return host.personas.resume(options.conversation)


def _next_message() -> str | None:
    while True:
        click.echo("> ", nl=False, err=True)
        line = sys.stdin.readline()
        if not line or line.strip() in _FAREWELLS:
            return None
        if line.strip():
            return line.strip()


def _decide(host: Toolhost, reply: Reply) -> Events:
    use = reply.approvals[0]
    if use.approval_reason:
        click.echo(use.approval_reason, err=True)
    click.echo(plain(f"Run {use.tool_name} with {use.arguments or '{}'}? [y/N] "), nl=False, err=True)
    approved = sys.stdin.readline().strip().lower() in ("y", "yes")
    caller = Caller.local(f"cli:{getpass.getuser()}")
    return conversations.decide(host, caller, reply.conversation_id, use.id, approved=approved)


class _Screen:
    def __init__(self, conversation: str | None = None) -> None:
        self.conversation = conversation
        self._line_is_open = self._is_stalled = False

    def show(self, turn: Events) -> Reply:
        try:
            with closing(turn):
                for event in turn:
                    self._draw(event)
        finally:
            self._end_line()
        if isinstance(event, events.Failed):
            raise TurnError(event)
        assert isinstance(event, events.Done)
        return event.reply

    def _draw(self, event: events.Event) -> None:
        match event:
            case events.Started():
                self.conversation = event.conversation_id
                if sys.stderr.isatty():
                    self._remark(event.thinking_message)
            case events.Text():
                # After a remark, the text is on a new line already.
                text = event.text if self._line_is_open else event.text.lstrip("\n")
                click.echo(plain(text), nl=False)
                self._line_is_open = self._line_is_open or bool(text)
            case events.ToolStarted(use=use):
                self._remark(f"[{use.tool_name}] {event.loading_message} {use.arguments}")
            case events.Preview():
                self._remark(event.text)
            case events.ToolFinished(use=use, run=run):
                self._remark(
                    f"[{use.tool_name}] {f'{run.usage.wall_ms:.0f} ms: ' if run else ''}{use.result}"
                )
            # A remark would break the line of an answer that is piped on.
            case events.Stalled(seconds=seconds) if not self._is_stalled and self._may_remark:
                self._remark(f"The model has sent nothing for {seconds} s. Ctrl+C stops the answer.")
            case events.Done(reply=Reply(notice=str(notice))):
                self._remark(notice)
        self._is_stalled = isinstance(event, events.Stalled)

    @property
    def _may_remark(self) -> bool:
        return sys.stdout.isatty() or not self._line_is_open

    def _remark(self, text: str) -> None:
        self._end_line()
        click.secho(plain(clip(" ".join(text[:1000].split()), 160)), dim=True, err=True)

    def _end_line(self) -> None:
        if self._line_is_open:
            click.echo()
            self._line_is_open = False
