import subprocess
import sys
from types import SimpleNamespace

import attrs
import numpy as np
import pytest

import derivo
from derivo import PluginError, Rows, SettingError, settings


@attrs.frozen
class Truncation:
    """Draws among the best few."""

    best: int = settings.integer(5, "How many.", low=1)

    def select(self, fitness, count, rng):
        return rng.choice(np.argsort(fitness)[: self.best], count)


def offering(kind, offers):
    return type("Plugin", (), {f"derivo_{kind}": derivo.hookimpl(lambda self: offers)})()


def test_a_strangers_component_works_by_name_everywhere(install, cli):
    install(offering("selections", {"truncation": Truncation}))
    assert (
        derivo.Setup.of("quartic", selection={"name": "truncation", "best": 9}).selection.best == 9
    )
    assert cli("run", "--problem", "quartic", "--set", "selection=truncation").exit_code == 0
    listing = cli("list", "selections").output
    assert all(text in listing for text in ("truncation  (stranger)", "best = 5", "How many."))


def test_a_clash_names_both_packages_and_blocks_only_its_name(install):
    install(offering("selections", {"roulette": Truncation}))
    with pytest.raises(PluginError, match=r"derivo and stranger|stranger and derivo"):
        derivo.Setup.of("quartic", selection="roulette")
    assert derivo.evolve("quartic", generations=1).best


def test_a_misspelt_hook_is_refused(install):
    with pytest.raises(PluginError, match="derivo_selection"):
        install(offering("selection", {}))


def test_installed_packages_are_found_and_a_broken_one_is_contained(tmp_path):
    metadata = tmp_path / "visitor-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: visitor\nVersion: 1\n")
    points = "[derivo]\nbad = missing_module\n[derivo.problems]\nshort = visitor:shortness\n"
    (metadata / "entry_points.txt").write_text(points)
    (tmp_path / "visitor.py").write_text("def shortness(text):\n    return len(text)\n")
    (tmp_path / "g.bnf").write_text("<s> ::= a<s> | b")

    def run(*arguments):
        command = [sys.executable, "-m", "derivo", "run", "--grammar", "g.bnf", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert run("--problem", "short", "--set", "generations=2").stdout.rstrip().endswith("\nb")
    failed = run("--problem", "short", "--method", "missing")
    assert failed.returncode == 2
    assert "'bad' of visitor failed to load" in failed.stderr


@pytest.mark.parametrize("dialect", [None, "ponyge2"])
def test_a_plugin_may_read_a_grammar_while_it_is_imported(tmp_path, dialect):
    (metadata := tmp_path / "visitor-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: visitor\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[derivo]\nvisitor = visitor\n")
    (tmp_path / "visitor.py").write_text(
        "import derivo\n"
        f"GRAMMAR = derivo.Grammar.from_text('<s> ::= a<s> | b', dialect={dialect!r})\n"
        "@derivo.hookimpl\n"
        "def derivo_problems():\n"
        "    return {'short': len}\n"
    )
    use = "print(derivo.evolve('short', grammar=visitor.GRAMMAR, generations=2).best.phenotype)"
    for start in ("import visitor, derivo", "import derivo; derivo.Setup.of('quartic')"):
        command = [sys.executable, "-c", f"{start}; import visitor; {use}"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True) == "b\n"


def test_the_core_imports_no_plugin():
    code = "import sys, derivo, derivo.cli; sys.exit('derivo_plugins' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def faulty(**methods):
    return type("Faulty", (SimpleNamespace,), {})(**methods)


FAULTS = {
    "too few indices": {"selection": faulty(select=lambda fitness, count, rng: [0])},
    "fractions": {"selection": faulty(select=lambda fitness, count, rng: np.zeros(count))},
    "far index": {"selection": faulty(select=lambda fitness, count, rng: np.full(count, 10**9))},
    "negative index": {"selection": faulty(select=lambda fitness, count, rng: np.full(count, -1))},
    "no rows": {"operators": [faulty(apply=lambda genomes, context, rng: None)]},
    "lost rows": {"operators": [faulty(apply=lambda genomes, context, rng: genomes.part(0, 1))]},
    "no trees": {"operators": [faulty(apply=lambda genomes, context, rng: Rows.of([[200]] * 10))]},
    "bad offsets": {"operators": [faulty(apply=lambda genomes, context, rng: Rows([1], [0, 99]))]},
    "short start": {"initialiser": faulty(create=lambda count, context, rng: Rows.of([[1, 5]]))},
    "far survivor": {
        "replacement": faulty(brood=lambda size: size, survivors=lambda *_: np.full(10, 20))
    },
    "few scores": {"problem": faulty(prepare=lambda *_: derivo.Objective(lambda *_: []))},
    "no objective": {"problem": faulty(prepare=lambda *_: len)},
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_plugin_that_breaks_its_protocol_is_named(fault):
    grammar = derivo.Setup.of("quartic").grammar
    with pytest.raises(PluginError, match="'Faulty' is at fault"):
        derivo.evolve(**{"problem": len, **fault}, grammar=grammar, population=10, generations=2)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"populaton": 10}, "Did you mean 'population'"),
        ({"method": "GE"}, "Did you mean 'ge'"),
        ({"selection": {"name": "tournament", "sise": 3}}, "Did you mean 'size'"),
        ({"selection": {"size": 2.5}}, "'tournament', size is 2.5, but must be a whole number"),
        ({"selection": 3}, "3 cannot be the selection"),
        ({"method": "ge", "wraps": 2}, "Give it as representation.wraps"),
        ({"operators": {"subtree-mutaton": {}}}, "operators: subtree-crossover, subtree-mutation"),
        ({"maximise": True}, "The problem is minimised"),
        ({"goal": 10**400}, "must be a number"),
        ({"operators": ["codon-mutation"]}, "kind 'codons', but the representation 'cfg-gp'"),
        ({"max_height": 1}, "lowest tree .* has height 2"),
        ({"max_height": 4, "initialiser": {"max_height": 6}}, "above the run's max_height of 4"),
        ({"population": 10, "elite": 11}, "more than the population"),
        ({"population": 10**9}, "from 1 to 10,000,000"),
        ({"individuals": 5}, "less than one population"),
        ({"exclusive": True, "method": "ge"}, "add up to"),
        ({"seed": -1}, "seed is -1"),
        ({"problem": "ant"}, "needs the setting 'trail'"),
        ({"problem": len}, "no grammar of its own"),
    ],
)
def test_a_wrong_setting_is_named_with_its_cure(given, message):
    with pytest.raises(SettingError, match=message):
        derivo.evolve(**{"problem": "quartic", **given})


def test_a_preset_is_laid_over_its_base_or_the_default_method():
    def setup(**preset):
        return derivo.Setup.of("quartic", method=faulty(preset=lambda: preset))

    based, ge = setup(method="ge", population=7), derivo.Setup.of("quartic", method="ge")
    assert (based.population, based.operators) == (7, ge.operators)
    assert setup(algorithm="evolution").operators == derivo.Setup.of("quartic").operators
    with pytest.raises(SettingError, match="'islands' is an algorithm itself"):
        derivo.Setup.of("quartic", method="islands", algorithm="evolution")


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"start": lambda self, context, rng: None}, "start must return the object"),
        ({"ranks_by": "outputs"}, "ranks_by must be one of"),
        ({"needs": "errors"}, "Add a comma"),
        ({"remembers": ("rat",)}, "no attribute 'rat'"),
    ],
)
def test_slips_in_a_component_are_named(members, message):
    selection = type("Slipping", (), {"select": Truncation.select, "best": 5, **members})()
    with pytest.raises(PluginError, match=message):
        derivo.evolve("quartic", selection=selection, callbacks=[derivo.Run.checkpoint])


def test_slips_in_an_offer_are_named(install):
    install(offering("selections", {"truncation": Truncation()}))
    with pytest.raises(PluginError, match="a class, and not an instance"):
        derivo.Setup.of("quartic", selection="truncation")
    with pytest.raises(SettingError, match="It is among the selections"):
        derivo.Setup.of("quartic", method="lexicase")
