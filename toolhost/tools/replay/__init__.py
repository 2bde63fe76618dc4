"""Running a tool again on what an earlier run recorded. Nothing is sent, written or decrypted."""

from toolhost.tools.replay.findings import CallNote, Difference, Findings, Replayed
from toolhost.tools.replay.replays import Replays

__all__ = ["CallNote", "Difference", "Findings", "Replayed", "Replays"]
