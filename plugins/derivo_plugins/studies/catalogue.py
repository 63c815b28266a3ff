"""The studies: where their files are, and what was published."""

import shutil
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import attrs

from derivo import DataError, SettingError
from derivo.errors import suggest
from derivo.experiments import Experiment, Results
from derivo.experiments.statistics import Summary

_HERE = Path(__file__).parent


@attrs.frozen(kw_only=True)
class Study:
    """One experiment of a paper."""

    name: str
    source: str
    baseline: str = "cfg-gp"
    rivals: Sequence[str]
    """A setup "RIVAL REST" is compared with the setup "BASELINE REST"."""
    trees: bool = False
    """Compare the last generation's trees too. No run may stop early."""
    best_fitness: bool = False
    """Compare the mean of each run's best fitness too."""
    solved: Mapping[str, Sequence[int]] = attrs.field(factory=dict)
    """For each setup, the successful runs and all the runs."""
    data: str = ""
    """Where to get the instances."""
    instances: Sequence[str] = ()
    costs: Mapping[str, Sequence[float]] = attrs.field(factory=dict)
    """For each setup, the cost per student on each instance: the best of ten runs."""
    seconds: Mapping[str, float] = attrs.field(factory=dict)
    """For each setup, the CPU time of ten runs on every instance."""
    notes: Mapping[str, str] = attrs.field(factory=dict)
    """What is known of the differences in the setups whose names start so. The first applies."""

    @property
    def file(self) -> Path:
        return _HERE / "files" / self.name / f"{self.name}.toml"

    def experiment(
        self, data: Path | None = None, runs: int | None = None, seed: int | None = None
    ) -> Experiment:
        folder = self._instance_folder(data) if data and self.instances else None
        return Experiment.from_file(self.file, data=folder, runs=runs, seed=seed)

    def _instance_folder(self, data: Path) -> Path:
        files = [f"{instance}.stu" for instance in self.instances]

        def missing(folder: Path) -> list[str]:
            return [file for file in files if not (folder / file).is_file()]

        nearby = sorted({file.parent for file in data.glob("*/*.stu")})
        folder = min([data, *nearby], key=lambda each: len(missing(each)))
        if lacking := missing(folder):
            raise DataError(f"{folder} lacks {', '.join(lacking)}. --data must hold {self.data}.")
        return folder

    def summaries(self, results: Results) -> dict[str, Summary]:
        """By setup. A point of the grid of instances is called "SETUP INSTANCE"."""
        if not self.instances:
            return results.summaries
        names = (f"{setup} {instance}" for setup in self.costs for instance in self.instances)
        return dict(zip(names, results.summaries.values(), strict=True))


@cache
def studies() -> dict[str, Study]:
    """All of them, in the papers' order."""
    tables = tomllib.loads((_HERE / "published.toml").read_text(encoding="utf-8"))
    return {name: Study(name=name, **table) for name, table in tables.items()}


def find_study(name: str) -> Study:
    if name not in studies():
        raise SettingError(f"There is no study '{name}'. {suggest(name, studies())}")
    return studies()[name]


def copy_studies(chosen: Sequence[Study], folder: Path) -> list[Path]:
    """Gives each study a new folder with its grammars, and returns the experiment files."""
    for study in chosen:
        if (folder / study.name).exists():
            raise DataError(
                f"{folder / study.name} exists, and is never overwritten. Choose another folder."
            )
    try:
        for study in chosen:
            (folder / study.name).mkdir(parents=True)
            for file in study.file.parent.iterdir():
                # Not copytree: the copies of a read-only installation must be writable.
                shutil.copyfile(file, folder / study.name / file.name)
    except OSError as error:
        raise DataError(f"Cannot copy to {folder}: {error.strerror}.") from None
    return [folder / study.name / study.file.name for study in chosen]
