"""The settings that PonyGE2's parameters stand for."""

import os
from pathlib import Path
from typing import Any

from derivo_plugins.ponyge2.parameters import DEFAULTS, Parameters

Table = dict[str, Any]

_METRICS = {"mse": "mse", "rmse": "rmse", "mae": "mae", "f1_score": "f1"}
_METRICS["Hamming_error"] = "error-rate"
_USUAL_METRICS = {"regression": "rmse", "supervised_learning": "rmse", "classification": "f1"}
_TREES = {"PI_grow": "pi-grow", "rhh": "sensible", "uniform_tree": "grow"}

_WITHOUT_EFFECT = {
    *("CACHE", "LOOKUP_FITNESS", "DATASET_DELIMITER", "GENOME_OPERATIONS", "PERMUTATION_RAMPS"),
    *("BNF_GRAMMAR", "GENERATION_SIZE", "FILE_PATH", "TIME_STAMP", "MACHINE", "CORES"),
    *("HILL_CLIMBING_HISTORY", "SCHC_COUNT_METHOD", "AGENT_SIZE", "INTERACTION_PROBABILITY"),
    *("SELECTION_PROPORTION", "SAVE_STATE_STEP", "OPTIMIZE_CONSTANTS", "ELITE_SIZE"),
    *DEFAULTS,
}
"""derivo sees to these by itself, or they belong to a choice that is reported or was not made."""
_INSTEAD = {
    **dict.fromkeys(("DEBUG", "VERBOSE", "SILENT"), "derivo run saves only with --out."),
    **dict.fromkeys(("SAVE_ALL", "SAVE_PLOTS"), "use derivo run --out, then derivo report."),
    **dict.fromkeys(("SAVE_STATE", "LOAD_STATE"), "use derivo run --out, then derivo resume."),
    "MULTICORE": "derivo run takes --jobs.",
    "MAX_TREE_NODES": "derivo's max_nodes counts only the nodes that have a choice.",
}


class Translation:
    """`settings` has paths as `Path`. `left_out` says, by parameter, what is not as in PonyGE2."""

    def __init__(self, parameters: Parameters, root: Path) -> None:
        self._given, self._root = parameters, root
        self.left_out: dict[str, str] = {}
        self._population = parameters.needed_count("POPULATION_SIZE")
        self.settings: Table = {
            "title": parameters.text("EXPERIMENT_NAME"),
            "runs": parameters.count("RUNS"),
            "seed": parameters.count("RANDOM_SEED"),
            "problem": self._problem(),
            "grammar": {"file": self._file("GRAMMAR_FILE", "grammars"), "dialect": "ponyge2"},
            "method": self._method(),
            "population": self._population,
            "generations": parameters.needed_count("GENERATIONS") + 1,
            "stop_when_solved": False,
            "max_height": self._height("MAX_TREE_DEPTH"),
            "initialiser": self._seeded(self._initialiser()),
            "selection": self._selection(),
            "operators": [self._crossover(), self._mutation()],
            "replacement": self._replacement(),
        }
        for name in ("SEARCH_LOOP", "STEP"):
            if parameters.word(name) not in (DEFAULTS[name], "steady_state_step"):
                self._lacks(name, "the usual loop")
        for name in parameters.unread():
            if name not in _WITHOUT_EFFECT:
                self.left_out[name] = _INSTEAD.get(name, "derivo has no such setting.")

    def _lacks(self, name: str, stand_in: str) -> None:
        self.left_out[name] = f"derivo has no {self._given.word(name)[:60]}, and uses {stand_in}."

    def _height(self, name: str) -> int | None:
        """PonyGE2's depth counts the terminals too."""
        depth = self._given.count(name)
        return depth - 1 if depth else None

    def _file(self, name: str, folder: str) -> Path | None:
        if (written := self._given.text(name)) is None:
            return None
        relative = written.replace("\\", "/")
        places = [self._root / folder, self._root, self._root.parent, self._given.path.parent]
        paths = [each / relative for each in places]
        found = next(filter(os.path.exists, paths), None)  # Path.exists raises on an unfit name
        if found is None:
            self.left_out[name] = f"{paths[0]} is missing. Correct it, or give --root."
        return found or paths[0]

    def _problem(self) -> Table | None:
        function = self._given.word("FITNESS_FUNCTION")
        if function == "string_match":
            return {"name": "string-match", "target": self._given.text("TARGET")}
        if function not in _USUAL_METRICS:
            self.left_out["FITNESS_FUNCTION"] = (
                f"write {function[:60]} as a function of the phenotype, and add "
                'problem = "module:function".'
            )
            return None
        named = self._given.word("ERROR_METRIC")
        metric = _METRICS.get(named, "error-rate" if named == "hinge" else _USUAL_METRICS[function])
        if named and named not in _METRICS:
            self._lacks("ERROR_METRIC", metric)
        return {"name": "regression", **self._data(), "metric": metric}

    def _data(self) -> Table:
        """Early versions name both files by one DATASET."""
        if name := self._given.text("DATASET"):
            folder, found = self._root / "datasets", {}
            for key, part in (("data", "Train"), ("test", "Test")):
                files = [*folder.glob(f"*/{part}.*"), *folder.glob(f"*-{part}.*")]
                stems = (folder / name / part, folder / f"{name}-{part}")
                found[key] = min((f for f in files if f.with_suffix("") in stems), default=None)
            if found["data"] is None:
                self.left_out["DATASET"] = f"{folder} has no {name}-Train file. Give --root."
            return found
        return {
            "data": self._file("DATASET_TRAIN", "datasets"),
            "test": self._file("DATASET_TEST", "datasets"),
        }

    def _method(self) -> Table:
        size, wraps = self._given.count("CODON_SIZE"), self._given.needed_count("MAX_WRAPS")
        bits = size.bit_length() if size and size & size + 1 == 0 and size < 1 << 32 else None
        if size and not bits:
            self.left_out["CODON_SIZE"] = "codons have 8, 16 or 32 bits, as the grammar needs."
        if wraps:
            self.left_out["MAX_WRAPS"] = (
                "derivo reads a genome wraps + 1 times. PonyGE2's fast mapper may stop sooner."
            )
        length = self._given.count("MAX_GENOME_LENGTH")
        mapping = {"wraps": wraps, "complete": False}
        return {"name": "ge", **mapping, "codon_bits": bits, "max_length": length or None}

    def _initialiser(self) -> Table:
        name = self._given.word("INITIALISATION")
        if name in ("uniform_genome", "rvd"):
            if name == "rvd":
                self._lacks("INITIALISATION", "random-codons, invalid and equal ones included")
            return {"name": "random-codons", "length": self._given.count("INIT_GENOME_LENGTH")}
        if name == "uniform_tree":
            return {"name": "grow", "max_height": self._height("MAX_TREE_DEPTH"), "unique": False}
        if name == "PI_grow":
            self.left_out["INITIALISATION"] = "pi-grow makes smaller trees than PI_grow does."
        elif name not in (*_TREES, "seed_individuals"):
            self._lacks("INITIALISATION", "sensible")
        heights = (self._height(each) for each in ("MAX_INIT_TREE_DEPTH", "MAX_TREE_DEPTH"))
        return {
            "name": _TREES.get(name, "sensible"),
            "min_height": self._given.count("MIN_INIT_TREE_DEPTH"),  # its ramp starts one above
            "max_height": min(filter(None, heights), default=None),
            "unique": False,
        }

    def _seeded(self, rest: Table) -> Table:
        seeds: Table
        if folder := self._file("TARGET_SEED_FOLDER", "seeds"):
            seeds = {
                "files": []
                if "TARGET_SEED_FOLDER" in self.left_out
                else sorted(folder.glob("*.txt"))
            }
            if not seeds["files"]:
                self.left_out.setdefault("TARGET_SEED_FOLDER", f"{folder} has no .txt files.")
                return rest
        elif program := self._given.text("REVERSE_MAPPING_TARGET"):
            seeds = {"programs": [program]}
        else:
            if self._given.word("INITIALISATION") == "seed_individuals":
                self.left_out["INITIALISATION"] = "there are no seeds to start from."
            return rest
        if self._given.word("INITIALISATION") == "seed_individuals":
            seeds["copies"] = max(self._population // len(next(iter(seeds.values()))), 1)
        return {"name": "seeded", **seeds, "rest": rest}

    def _selection(self) -> Table:
        name = self._given.word("SELECTION")
        if name == "nsga2_selection":
            return {"name": "nsga2"}
        if name != "tournament":
            self._lacks("SELECTION", "tournament")
        if not self._given.flag("INVALID_SELECTION"):
            self.left_out["INVALID_SELECTION"] = "invalid individuals enter tournaments, and lose."
        return {"name": "tournament", "size": self._given.count("TOURNAMENT_SIZE")}

    def _crossover(self) -> Table:
        name = self._given.word("CROSSOVER")
        probability = self._given.probability("CROSSOVER_PROBABILITY")
        if name == "subtree":
            return {"name": "subtree-crossover", "probability": probability}
        if name not in ("variable_onepoint", "fixed_onepoint"):
            self._lacks("CROSSOVER", "one-point-crossover")
        return {
            "name": "one-point-crossover",
            "probability": probability,
            "fixed": name.startswith("fixed"),
            "within_used": self._given.flag("WITHIN_USED"),
        }

    def _mutation(self) -> Table:
        name, events = self._given.word("MUTATION"), self._given.needed_count("MUTATION_EVENTS")
        rate = self._given.probability("MUTATION_PROBABILITY")
        if name == "subtree":
            if events != 1:
                self.left_out["MUTATION_EVENTS"] = "subtree-mutation regrows one subtree."
            return {"name": "subtree-mutation", "probability": 1.0}
        if name not in ("int_flip_per_codon", "int_flip"):
            self._lacks("MUTATION", "codon-mutation, with MUTATION_EVENTS as the mean")
            rate = None
        amount = {"rate": rate} if rate else {"events": events}
        return {"name": "codon-mutation", **amount, "within_used": self._given.flag("WITHIN_USED")}

    def _replacement(self) -> Table:
        name = self._given.word("REPLACEMENT")
        if name == "steady_state":
            return {"name": "steady-state", "step": 2}
        if name == "nsga2_replacement":
            return {"name": "nsga2"}
        if name != "generational":
            self._lacks("REPLACEMENT", "generational")
        elite, usual = self._given.count("ELITE_SIZE"), max(round(self._population / 100), 1)
        return {"name": "generational", "elite": usual if elite is None else elite}
