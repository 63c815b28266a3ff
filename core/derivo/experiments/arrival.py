"""The user's files and modules in a worker, and the proof that they score as they do at home."""

import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from derivo.engine.run import Run
from derivo.engine.setup import Setup
from derivo.experiments.known_programs import Known, OtherFunction, require_same
from derivo.experiments.paths import moved

if TYPE_CHECKING:
    from derivo.modules import Shipment


class Arrival:
    def __init__(
        self, shipment: "Shipment", files: Mapping[Path, bytes], known: Mapping[str, Known]
    ) -> None:
        self._shipment, self._known = shipment, known
        self._admitted: set[str] = set()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None
        self.copies: Path | None = None
        """The folder of the files, unless the originals serve, as they do on a shared disk."""
        if not all(path.is_file() and path.read_bytes() == files[path] for path in files):
            self._scratch = tempfile.TemporaryDirectory(prefix="derivo-")
            self.copies = Path(self._scratch.name).resolve()
            for path, content in files.items():
                (copy := self._copy_of(path)).parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(content)
                copy.chmod(0o700)  # it may be a script that a command runs
        roots = (str(self._here(root)) for root in shipment.roots)
        self._roots = [root for root in roots if root not in sys.path]
        sys.path += self._roots

    def setups(self) -> list[tuple[str, Setup]]:
        setups = self._shipment.open()
        self._shipment.restore(self.copies)
        return list(moved(setups, self._here) if self.copies else setups)

    def admit(self, name: str, setup: Setup, seed: int) -> None:
        """Before the setup's first run here. Raises `OtherFunction`."""
        if name in self._admitted:
            return
        if self._shipment.variables:
            Run(setup, seed).close()  # which loads the modules that its settings name
            self._shipment.restore(self.copies)
        try:
            require_same(setup, seed, self._known.get(name), "in this process", "in a worker")
        except OtherFunction as error:
            raise OtherFunction(
                f"The workers do not have the fitness function of '{name}': {error.reason}. They "
                "import its module afresh, so reload a module that you have edited, and load "
                "what cannot be pickled as it is imported. Or use jobs=1.",
                error.phenotype,
            ) from None
        self._admitted.add(name)

    def _copy_of(self, path: Path) -> Path:
        from derivo.modules import below

        return below(self.copies, path) if self.copies else path

    def _here(self, path: Path) -> Path:
        copy = self._copy_of(path)
        if not path.is_absolute() or (path.exists() and not copy.exists()):
            return path
        if not copy.exists():
            copy.mkdir(parents=True)
        return copy

    def close(self) -> None:
        sys.path[:] = [entry for entry in sys.path if entry not in self._roots]
        if self._scratch:
            self._scratch.cleanup()
