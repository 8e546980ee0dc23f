"""One rank's folder of a small job that `npuprof simulate --framework` writes."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from shutil import move

from helpers.harness import npuprof


@dataclass(frozen=True)
class FrameworkScenario:
    flags: str
    # Files and "DATABASE/TABLE" that the analyser has to fill, so that a match means something.
    must_write: tuple[str, ...]
    rank: int = 0
    # Changes the folder, in the same way each time.
    edit: Callable[[Path], object] | None = None
    our_flags: tuple[str, ...] = ()
    analyser_flags: tuple[str, ...] = ()
    # "FILE" or "FILE:COLUMN", and the evidence. What is left out here needs a test of its own.
    vendor_is_wrong: dict[str, str] = field(default_factory=dict)

    def write(self, parent):
        """Returns the folder."""
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            npuprof("simulate", scratch, *self.flags.split())
            source = next(Path(scratch).glob(f"*/profiler_info_{self.rank}.json")).parent
            folder = move(source, parent / source.name)
        if self.edit:
            self.edit(folder)
        return folder
