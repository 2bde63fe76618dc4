from toolhost.accounts.caller import PYTHON, Caller
from toolhost.accounts.scopes import Scopes
from toolhost.bindings.scope import TurnInfo
from toolhost.context import Context
from toolhost.errors import InvalidError
from toolhost.tools.recording import unsealed
from toolhost.tools.replay.differences import differences_between
from toolhost.tools.replay.findings import Replayed
from toolhost.tools.replay.player import Player
from toolhost.tools.run import Recording, Replay, Run, RunOptions, Source
from toolhost.tools.runner import Runner
from toolhost.tools.spec import Tool
from toolhost.validation import invalid_input


def recording_of(run: Run) -> Recording:
    if run.recording is None:
        raise InvalidError(f"This run of {run.tool_name} has no recording: only runs of scripts have one.")
    return run.recording


class Replays:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def run(self, recorded: Run, tool: Tool, *, source: Source = "replay") -> Replayed:
        """Runs `tool`, stored or a draft, on the arguments and replies of `recorded`, and compares them."""
        recording = recording_of(recorded)
        if recording.sealed:
            recording = unsealed(recording, self._runner.services.cipher)
            recorded = recorded.model_copy(update={"recording": recording})
        player = Player(recorded.calls, recording)
        run = self._play(recorded, tool, player, source)
        if player.wrongly_lent:
            # A new call took the reply of one that came later. Only hindsight can tell.
            player = Player(recorded.calls, recording, reserved=player.wrongly_lent)
            run = self._play(recorded, tool, player, source)
        return Replayed(
            run=run,
            differences=differences_between(recorded, run),
            missing=player.missing(),
            by_order=player.by_order,
            unused=player.unused(),
        )

    def _play(self, recorded: Run, tool: Tool, player: Player, source: Source) -> Run:
        recording = recording_of(recorded)
        with invalid_input("The recorded context"):
            context = Context.model_validate(recording.context)
        replay = Replay(
            seed=recording.seed,
            started_at=recorded.started_at,
            clock=recording.clock,
            answer=player.answer,
            timeline=player.timeline,
        )
        # As the one who called then, so that `context.caller` is the same. A replay reaches nothing.
        caller = Caller(**dict(recorded.caller or PYTHON.identity), scopes=Scopes(tools=(), personas=()))
        # Its record copies the conversation's text, and so goes with it. A saved test stands alone.
        turn = TurnInfo(recorded.conversation_id if source == "replay" else None)
        options = RunOptions(
            source, recording.entry, context, caller=caller, turn=turn, test=True, replay=replay
        )
        return self._runner.run(tool, recording.params, options)
