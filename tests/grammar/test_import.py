"""`derivo import`, seeds from PonyGE2, and the string matcher."""

import json
import random
import tomllib

import numpy as np
import pytest

import derivo
from derivo import DataError, Experiment, Grammar, Phenotypes, SettingError

LETTERS = "<s> ::= <word>\n<word> ::= <c> | <c><word>\n<c> ::= a | b | c | ' '\n"
FORMULAS = "<e> ::= (<e>+<e>) | (<e>-<e>) | x[:, <i>]\n<i> ::= GE_RANGE:dataset_n_vars\n"
SMALL = "POPULATION_SIZE: 60\nGENERATIONS: 4\nRANDOM_SEED: 1\nMAX_INIT_TREE_DEPTH: 6\n"
MATCH = SMALL + "FITNESS_FUNCTION: string_match\nGRAMMAR_FILE: letters.bnf\nTARGET: ab c\n"
RECORD = "Generation:\n3\n\nPhenotype:\n{}\n\nGenotype:\n{}\nTree:\nNone\n\nFitness:\n1.5"


@pytest.fixture
def imported(tmp_path, cli):
    """Imports parameters within a project that is laid out as PonyGE2's are."""
    rows = [(a, b) for a in range(-3, 4) for b in range(-3, 4) if a != b]
    table = "# x0 x1 y\n" + "".join(f"{a} {b} {np.sign(a - b):.6f}\n" for a, b in rows)
    files = {
        "grammars/letters.bnf": LETTERS,
        "grammars/sub/formulas.bnf": FORMULAS,
        **dict.fromkeys(["datasets/Signs/Train.csv", "datasets/Signs/Test.csv"], table),
        "seeds/old/plain.txt": "ab c\n",
        "seeds/old/genome.txt": "Genotype:\n[9, 0, 2]\n",
        "seeds/old/both.txt": RECORD.format("bb", [0, 1, 1, 0, 1]),
        "seeds/old/invalid.txt": RECORD.format(None, [0, 1]),
        "parameters/mine.txt": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)

    def run(parameters, *options):
        (tmp_path / "parameters/mine.txt").write_text(parameters, encoding="utf-8")
        return cli("import", tmp_path / "parameters/mine.txt", *options)

    return run


def experiment(done, folder):
    (folder / "mine.toml").write_text(done.stdout, encoding="utf-8")
    return Experiment.from_file(folder / "mine.toml")


def test_parameters_become_settings(imported):
    more = "MAX_TREE_DEPTH: 17\nMAX_GENOME_LENGTH: 500\nCODON_SIZE: 255\nINITIALISATION: rhh\n"
    more += "CROSSOVER: <function fixed_onepoint at 0x7f3a>\nMUTATION_PROBABILITY: 0.1\n"
    settings = tomllib.loads(imported(MATCH + more + 'EXPERIMENT_NAME: a"\\é\n').stdout)
    assert settings.pop("grammar")["dialect"] == "ponyge2"
    assert settings == {
        "title": 'a"\\é',
        "seed": 1,
        "problem": {"name": "string-match", "target": "ab c"},
        "method": {"name": "ge", "wraps": 0, "complete": False, "codon_bits": 8, "max_length": 500},
        "population": 60,
        "generations": 5,
        "stop_when_solved": False,
        "max_height": 16,
        "initialiser": {"name": "sensible", "max_height": 5, "unique": False},
        "selection": {"name": "tournament", "size": 2},
        "operators": [
            {
                "name": "one-point-crossover",
                "probability": 0.75,
                "fixed": True,
                "within_used": True,
            },
            {"name": "codon-mutation", "rate": 0.1, "within_used": True},
        ],
        "replacement": {"name": "generational", "elite": 1},
    }


@pytest.mark.parametrize(
    "data", ["DATASET_TRAIN: Signs/Train.csv\nDATASET_TEST: Signs/Test.csv", "DATASET: Signs"]
)
def test_a_classifier_runs_with_its_data_and_test_set(imported, tmp_path, cli, data):
    more = "FITNESS_FUNCTION: supervised_learning.classification\nGRAMMAR_FILE: sub/formulas.bnf\n"
    imported(SMALL + more + data, "--out", tmp_path / "mine.toml")
    assert '"datasets/Signs/Test.csv"' in (tmp_path / "mine.toml").read_text()
    done = cli("run", tmp_path / "mine.toml", "--jobs", 1, "--json")
    best = json.loads(done.stdout)["runs"][0]["best"]
    assert best["fitness"] == best["test_fitness"] == 1
    assert "exists" in imported(MATCH, "--out", tmp_path / "mine.toml").stderr


def test_a_seed_folder_starts_the_run(imported, tmp_path):
    done = imported(MATCH + "TARGET_SEED_FOLDER: old\nMUTATION: subtree\nCROSSOVER: subtree")
    (setup,) = experiment(done, tmp_path).setups.values()
    run = derivo.Run(setup, seed=1)
    run.step()
    assert [each.phenotype for each in run.population][:3] == ["bb", "c", "ab c"]


def test_what_is_not_carried_over_is_named(imported):
    more = "SELECTION: truncation\nMUTATE_DUPLICATES: True\nNO_MUTATION_INVALIDS: False\nMINE: 3\n"
    more += "FITNESS_FUNCTION: pymax\nGRAMMAR_FILE: gone.bnf\nINVALID_SELECTION: True\nCACHE: True"
    wanted = {"SELECTION", "MUTATE_DUPLICATES", "MINE", "FITNESS_FUNCTION", "GRAMMAR_FILE"}
    listed = json.loads(imported(more, "--json").stdout)["not_carried"]
    assert listed.keys() == wanted | {"INITIALISATION"}
    done = imported(more)
    assert all(f"  {name}: " in done.stderr and f"#   {name}: " in done.stdout for name in wanted)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("GENERATIONS = 5", "line 1: expected NAME: value"),
        ("\nGENERATIONS: many", "line 2: GENERATIONS is 'many', but must be a whole number"),
        ("CROSSOVER_PROBABILITY: 75", "from 0 to 1"),
        ("name: x", "none of PonyGE2's parameters"),
        ("#" * 1_000_001, "limit of 1,000,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_file_is_named(imported, text, message):
    done = imported(text)
    assert done.exit_code == 2
    assert message in done.stderr


def test_random_parameters_give_toml_or_a_message(imported):
    rng = random.Random(1)
    names = "MAX_TREE_DEPTH CODON_SIZE TARGET MUTATION DATASET TARGET_SEED_FOLDER GRAMMAR_FILE "
    names += "POPULATION_SIZE INITIALISATION ELITE_SIZE WITHIN_USED ERROR_METRIC MAX_WRAPS"
    values = ["None", "", "0", "1", "7", "old", "seed_individuals", "'\"", "\x7f", "x" * 300, "*"]
    codes = []
    for _ in range(150):
        lines = [f"{rng.choice(names.split())}: {rng.choice(values)}\n" for _ in range(3)]
        done = imported("GENERATIONS: 3\n" + "".join(lines))
        codes.append(done.exit_code)
        assert done.exit_code == 2 or tomllib.loads(done.stdout)["generations"] == 4, lines
    assert codes.count(0) > 30


def test_a_last_population_with_invalid_individuals_seeds_a_run():
    common = {"grammar": LETTERS, "method": {"name": "ge", "wraps": 0}, "generations": 1, "seed": 1}
    short = {"name": "random-codons", "length": 4}
    last = derivo.evolve(len, initialiser=short, population=30, **common).population
    valid = [each.phenotype for each in last if each.height]
    assert 0 < len(valid) < 30
    for programs in last, [each.phenotype for each in last], list(last), [None, *valid]:
        seeded = {"name": "seeded", "programs": programs}
        first = derivo.evolve(len, initialiser=seeded, population=30, **common).population
        assert [each.phenotype for each in first][: len(valid)] == valid
    with pytest.raises(SettingError, match="invalid individual"):
        derivo.evolve(len, initialiser={"name": "seeded", "programs": [""]}, **common)


def test_a_record_s_phenotype_may_have_many_lines_and_outranks_its_genome(tmp_path):
    from derivo_plugins.toolkit.seed_files import read_seed

    grammar, path = Grammar.from_text(r"<s> ::= a | <s>\nb"), tmp_path / "0.txt"
    path.write_text(RECORD.format("a\nb\nb", [0]))
    assert read_seed(grammar, path).phenotype == "a\nb\nb"
    path.write_text(RECORD.format("c", [0]))
    with pytest.raises(DataError, match=r"0\.txt: .* cannot derive 'c'"):
        read_seed(grammar, path)


def test_the_string_matcher_charges_for_each_character(rng):
    setup = derivo.Setup.of({"name": "string-match", "target": "hé 😀"})
    texts = ["", "hé 😀", "ié 😀!!", *setup.grammar.sample(50, seed=1)]
    wanted = [
        max(4, len(text))
        - sum(1 / (1 + abs(ord(a) - ord(b))) for a, b in zip("hé 😀", text, strict=False))
        for text in texts
    ]
    scores = setup.problem.prepare(setup.grammar, rng).evaluate(Phenotypes(texts), 0)
    assert scores[:3].tolist() == [4, 0, 2.5]
    assert scores == pytest.approx(wanted)
