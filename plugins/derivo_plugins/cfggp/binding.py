"""Checked calls to this plugin's kernels."""

from derivo import Context, Grammar, SettingError
from derivo.native import NULL, Kernel
from derivo_plugins.cfggp._kernels import ffi, lib


class Targets:
    """Where an operator may act in the trees of one grammar."""

    def __init__(
        self,
        context: Context,
        nonterminals: tuple[str, ...] | None,
        inner_probability: float | None,
    ) -> None:
        grammar, self._flags = context.grammar, NULL
        if nonterminals is not None:
            self._flags = ffi.new("bool[]", len(grammar.tables.counts))
            for name in nonterminals:
                for number in _choice_rules(grammar, name):
                    self._flags[number] = True
        preference = -1 if inner_probability is None else inner_probability
        self.struct = ffi.new("dv_targets *", (self._flags, preference))[0]


def _choice_rules(grammar: Grammar, name: str) -> list[int]:
    """The rule's own number, or those of its ranges if they are all the choice that it has."""
    rule, numbers = grammar.rule_named(name), grammar.tables.rule_numbers
    if len(rule.productions) > 1:
        return [numbers[rule.name]]
    ranges = [
        numbers[each] for each in grammar.tables.ranges if each in rule.productions[0].symbols
    ]
    if not ranges:
        raise SettingError(
            f"<{rule.name}> has a single production, so no operator can act on it. "
            "Name the nonterminals below it."
        )
    return ranges


def grafting(
    context: Context,
    targets: Targets,
    probability: float,
    parents: int,
    headroom: int = 0,
    keep_fitting: bool = False,
) -> Kernel:
    """Subtree crossover of two parents, or mutation of one."""
    tables = context.grammar.tables
    fields = tables.pointer, context.limits.struct, targets.struct, probability, parents, headroom
    settings = ffi.new("dv_grafting *", (*fields, keep_fitting))
    return Kernel(ffi.addressof(lib, "dv_vary_subtrees"), settings, tables, targets)
