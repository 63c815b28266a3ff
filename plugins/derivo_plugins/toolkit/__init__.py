"""Tools for people who write grammars: `derivo grammar`, and the calls behind it.

Its parser also serves the initialiser `seeded`, which starts a run from known programs.
"""

from typing import TYPE_CHECKING

from lazy_loader import attach

from derivo import Offers, hookimpl

if TYPE_CHECKING:
    from derivo_plugins.toolkit.checking import check as check
    from derivo_plugins.toolkit.genomes import map_genomes as map_genomes
    from derivo_plugins.toolkit.parsing import parse as parse
    from derivo_plugins.toolkit.trees import Tree as Tree
    from derivo_plugins.toolkit.trees import sample as sample

_HOMES = {
    "checking": ["check"],
    "genomes": ["map_genomes"],
    "parsing": ["parse"],
    "trees": ["Tree", "sample"],
}
__getattr__, _, _ = attach(__name__, submod_attrs=_HOMES)


@hookimpl
def derivo_commands() -> Offers:
    from derivo.cli import Deferred

    summary = "Check, sample, reduce, map or parse with a grammar."
    return {"grammar": Deferred(f"{__name__}.command:grammar_command", summary)}


@hookimpl
def derivo_initialisers() -> Offers:
    return {"seeded": f"{__name__}.seeding:Seeded"}
