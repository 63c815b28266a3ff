"""Everything that defines a run but its seed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import attrs

from derivo import settings as setting
from derivo.data import MAX_HEIGHT, Limits
from derivo.defaults import DEFAULTS, FUNCTION
from derivo.engine.budget import BUDGETS
from derivo.errors import SettingError, UnknownSetting, suggest, within
from derivo.grammar import Grammar
from derivo.grammar.loading import load_grammar
from derivo.native import MAX_NODES
from derivo.protocols import (
    DERIVATION,
    Algorithm,
    Component,
    Context,
    Initialiser,
    Method,
    Metric,
    Observer,
    Operator,
    Problem,
    Replacement,
    Representation,
    Selection,
    declared,
    defines,
)
from derivo.registry.components import Spec, amend, blame, name_of, parameters_of, resolve
from derivo.registry.overrides import over_defaults

MAX_POPULATION = 10_000_000
DEFAULT_GENERATIONS = 100
DEFAULT_NODES = 500

_SINGLE = ("algorithm", "representation", "initialiser", "selection", "replacement")
_RANKINGS = ("costs", "objectives", "errors", "population")
_SEVERAL = ("operators", "transforms", "observers")


@attrs.frozen(kw_only=True)
class Setup:
    """Resolved and checked components and settings. `Setup.of` makes one from names."""

    problem: Problem = setting.anything(setting.REQUIRED, "What to solve.")
    method: Any = setting.anything(
        DEFAULTS["method"], "The preset that gives the other settings' defaults."
    )
    algorithm: Algorithm = setting.anything(None, "Decides what to try next, and what to keep.")
    grammar: Grammar = setting.anything(
        None, "A grammar or its file. Default: the problem's.", path=True
    )
    transforms: tuple[Any, ...] = setting.anything((), "Rewritings of the grammar, in order.")
    representation: Representation = setting.anything(None, "The kind of genome.")
    initialiser: Initialiser = setting.anything(None, "Makes the first population.")
    operators: tuple[Operator, ...] = setting.anything((), "Applied to the parents in order.")
    exclusive: bool = setting.flag(False, "Apply at most one operator to each pair of parents.")
    selection: Selection = setting.anything(None, "Picks parents.")
    replacement: Replacement = setting.anything(None, "Picks survivors.")
    elite: int | None = setting.integer(None, "Short for replacement.elite.")
    observers: tuple[Observer, ...] = setting.anything((), "Called after each generation.")
    metrics: Mapping[str, Metric] = setting.anything(
        (), "Further columns of the history: names, or functions of the run by name."
    )
    columns: tuple[str, ...] = setting.names(
        (), "Keep these of each individual too, such as parents, operator, age or errors."
    )
    population: int = setting.integer(500, "Individuals.", low=1, high=MAX_POPULATION)
    generations: int | None = setting.integer(
        None,
        f"Stop after this many, the first included. Default: {DEFAULT_GENERATIONS}, "
        "unless another budget is given.",
        low=1,
    )
    individuals: int | None = setting.integer(None, "Stop after producing this many.", low=1)
    evaluations: int | None = setting.integer(None, "Never compute fitness more often.", low=1)
    seconds: float | None = setting.number(None, "Stop after this much time.", low=0)
    stop_when_solved: bool = setting.flag(True, "Stop when the goal is reached.")
    goal: float | None = setting.number(None, "The fitness that solves. Default: the problem's.")
    maximise: bool | None = setting.flag(None, "Higher fitness is better. Default: the problem's.")
    max_height: int | None = setting.integer(
        None, "Higher trees are invalid.", low=1, high=MAX_HEIGHT
    )
    max_nodes: int | None = setting.integer(
        None,
        f"Trees with more choice nodes are invalid. Default, unless max_height is given: "
        f"{DEFAULT_NODES}, or ten times the smallest tree if that is more.",
        low=1,
        high=MAX_NODES,
    )
    threads: int | None = setting.integer(
        None, "For heavy evaluation. Default: the cores available.", low=1, high=1024
    )
    cache: bool = setting.flag(True, "Remember the fitness of a deterministic problem.")
    confirm: bool = setting.flag(True, "If fitness is noisy, choose and score the winner afresh.")
    parts: tuple["Setup", ...] = setting.anything((), "Set by an algorithm that is made of others.")

    @classmethod
    def of(cls, problem: Spec, **settings: Any) -> "Setup":
        """Lay the settings over their method's preset, and resolve every name."""
        given = {key: value for key, value in settings.items() if value is not None}
        method = _resolved("method", given.get("method"), DEFAULTS["method"])
        (preset, bases), problem = preset_of(method), _resolved("problem", problem)
        if "algorithm" in given and preset.get("algorithm") is method:
            raise SettingError(
                f"The method '{name_of('method', method)}' is an algorithm itself. Give its "
                "settings as method.NAME, or give an algorithm to one of its parts.",
                key="algorithm",
            )
        for key in declared(method, Method).fixes:
            given.pop(key, None)
        if given.keys() & BUDGETS:  # the preset's would cut the user's short
            preset = {key: value for key, value in preset.items() if key not in BUDGETS}
        merged = {**preset, **given, "method": method, "problem": problem}
        default = {**DEFAULTS, **preset}
        merged["algorithm"] = _resolved("algorithm", given.get("algorithm"), default["algorithm"])
        merged["metrics"] = _metrics(preset.get("metrics", ())) | _metrics(given.get("metrics", ()))
        shared = {**preset, **given} if "algorithm" in preset else given
        if whole := declared(merged["algorithm"], Algorithm).arrange(problem, shared):
            return cls._of_parts(merged, dict(whole))
        if "representation" not in preset:  # it gives only an algorithm, say
            preset = {**preset_of(resolve("method", DEFAULTS["method"]))[0], **preset}
        for kind in _SINGLE[1:]:
            merged[kind] = _resolved(kind, given.get(kind), default[kind])
        for key in _SEVERAL:
            merged[key] = _resolved_several(key, given.get(key), preset.get(key, ()))
        for key in (merged.keys() | settings.keys()) - _SETTINGS:
            raise _unknown_setting(key, merged)
        if merged.get("elite") is not None:
            elite = {"elite": merged["elite"]}
            merged["replacement"] = amend("replacement", merged["replacement"], elite)
        load = partial(_grammar, problem, merged["transforms"])
        with within("grammar"):
            maker = next((each for each in bases if defines(each, "grammar_for")), method)
            merged["grammar"] = declared(maker, Method).grammar_for(merged.get("grammar"), load)
        return cls(**merged)

    @classmethod
    def _of_parts(cls, merged: Mapping[str, Any], whole: dict[str, Any]) -> "Setup":
        """The whole holds its parts' trees, and has no steps of its own."""
        first: Setup = whole["parts"][0]
        needs = {
            name for each in merged["metrics"].values() for name in declared(each, Metric).needs
        }
        columns = sorted(needs - {"offspring"})
        whole["parts"] = tuple(_under(first.grammar, columns, part) for part in whole["parts"])
        own: dict[str, Any] = {
            key: merged.get(key) for key in ("method", "algorithm", "metrics", *BUDGETS)
        }
        trees = resolve("representation", DEFAULTS["representation"])
        idle = {"representation": trees, "operators": (), "observers": (), "cache": False}
        return attrs.evolve(first, **(own | idle | whole))

    def __attrs_post_init__(self) -> None:
        if self.individuals is not None and self.individuals < self.population:
            raise SettingError(
                f"individuals is {self.individuals}, less than one population of "
                f"{self.population}.",
                key="individuals",
            )
        if self.parts:  # which have checked themselves
            return
        self.grammar.require_height(self.max_height)
        if self.limits.nodes < self.grammar.min_choice_nodes:
            raise SettingError(
                f"The smallest tree of {self.grammar.source} has {self.grammar.min_choice_nodes:,} "
                f"choice nodes, but max_nodes is {self.limits.nodes:,} (at most {MAX_NODES:,}).",
                key="max_nodes",
            )
        shares = (declared(operator, Operator).probability for operator in self.operators)
        if self.exclusive and (total := sum(shares)) > 1 + 1e-9:
            raise SettingError(
                f"The probabilities of exclusive operators add up to {total:g}. "
                "Lower them so that they add up to at most 1.",
                key="exclusive",
            )
        context = self.context()
        for key, component in _components(partial(getattr, self)):
            kind = key.removesuffix("s")
            try:
                self._check(kind, component, context)
            except SettingError:
                with within(key, f"In the {kind} '{name_of(kind, component)}', "):
                    raise

    def _check(self, kind: str, component: Any, context: Context) -> None:
        own, genome = self.representation.genome, declared(component, Operator).genome
        if genome not in (None, own, DERIVATION):
            raise SettingError(
                f"genomes must be of the kind '{genome}', but the representation "
                f"'{name_of('representation', self.representation)}' has '{own}'."
            )
        reads_trees = genome == DERIVATION or kind == "representation"
        if reads_trees and self.grammar.genome not in (None, genome):
            raise SettingError(
                f"the grammar must be context-free, but {self.grammar.source} is not. "
                f"{self.grammar.advice}"
            )
        if declared(component, Selection).ranks_by not in _RANKINGS:
            fault = f"ranks_by must be one of {', '.join(_RANKINGS)}. Name other columns in needs"
            raise blame(kind, component, fault)
        if kind != "problem" and isinstance(declared(component, Component).needs, str):
            raise blame(kind, component, "needs must be a tuple. Add a comma after a single name")
        declared(component, Component).check(context)

    @cached_property
    def needs(self) -> tuple[str, ...]:
        """The columns that its settings and components ask for."""
        found = [*self.columns]
        if not self.parts:
            ranking = (declared(each, Selection) for each in (self.selection, self.replacement))
            found += (each.ranks_by for each in ranking if each.ranks_by == "errors")
        steps = _components(partial(getattr, self)) if not self.parts else ()
        for component in (*(each for _, each in steps), *self.metrics.values()):
            found += declared(component, Component).needs
        return tuple(dict.fromkeys(found))

    @property
    def limits(self) -> Limits:
        if self.parts:
            return Limits(None, max(part.limits.nodes for part in self.parts))
        if self.max_nodes is None and self.max_height is None:
            return Limits(
                None, min(max(DEFAULT_NODES, 10 * self.grammar.min_choice_nodes), MAX_NODES)
            )
        return Limits(self.max_height, self.max_nodes or MAX_NODES)

    @property
    def generation_limit(self) -> int | None:
        unlimited = all(getattr(self, name) is None for name in BUDGETS)
        return DEFAULT_GENERATIONS if unlimited else self.generations

    def context(self) -> Context:
        """The context in which a run starts."""
        return Context(self.grammar, self.limits, self.representation)


_SETTINGS = attrs.fields_dict(Setup).keys() - {"parts"}


def _components(setting_of: Callable[[str], Any]) -> Iterator[tuple[str, Any]]:
    yield from ((kind, setting_of(kind)) for kind in ("problem", *_SINGLE))
    yield from ((key, each) for key in _SEVERAL for each in setting_of(key))


def preset_of(method: Any) -> tuple[dict[str, Any], list[Any]]:
    """A method's preset, laid over that of the `method` that it names; and all those methods."""
    preset, methods = dict(method.preset()), [method]
    while "method" in preset:
        if len(methods) > 100:
            raise SettingError(f"The method '{name_of('method', method)}' is based on itself.")
        methods.append(_resolved("method", preset.pop("method")))
        preset = {**methods[-1].preset(), **preset}
    return preset, methods


def _resolved(key: str, spec: Spec, default: Spec = None) -> Any:
    with within(key):
        return resolve(key.removesuffix("s"), spec, default)


def _resolved_several(key: str, given: Spec, defaults: Sequence[Spec]) -> tuple[Any, ...]:
    kind = key.removesuffix("s")
    with within(key):
        specs = over_defaults(key, defaults, given, lambda spec: name_of(kind, resolve(kind, spec)))
        return tuple(resolve(kind, spec) for spec in specs)


def _metrics(given: Spec) -> dict[str, Any]:
    """From a list of metrics, or from a mapping of columns' names to metrics or functions."""

    if isinstance(given, Mapping) and not isinstance(given.get("name"), str):
        return {str(name): _resolved("metrics", spec) for name, spec in given.items()}
    metrics = {}
    for spec in given if isinstance(given, list | tuple) else [given]:
        metric = _resolved("metrics", spec)
        name = name_of("metric", metric)
        if name == FUNCTION:  # it goes by the function's name
            name = getattr(metric.function, "__name__", str(metric.function)).rpartition(":")[2]
        if name in metrics:
            message = f"Two metrics are called '{name}'. Give a mapping from names to metrics."
            raise SettingError(message, key="metrics")
        metrics[name] = metric
    return metrics


def _unknown_setting(key: str, settings: Mapping[str, Any]) -> SettingError:
    for holder, component in [*_components(settings.__getitem__), ("method", settings["method"])]:
        if key in parameters_of(component.__class__):
            if holder == "algorithm" and component is settings["method"]:
                holder = "method"
            kind = holder.removesuffix("s")
            owner = kind if kind == holder else f"{holder}.{name_of(kind, component)}"
            message = f"'{key}' is a setting of the {kind}. Give it as {owner}.{key}."
            return UnknownSetting(message, key=key)
    return UnknownSetting(f"There is no setting '{key}'. {suggest(key, _SETTINGS)}", key=key)


def _under(grammar: Grammar, columns: Sequence[str], setup: Setup) -> Setup:
    """A part with the whole's columns, and its very grammar, so that trees pass unchecked."""
    parts = tuple(_under(grammar, columns, part) for part in setup.parts)
    return attrs.evolve(setup, grammar=grammar, columns=(*setup.columns, *columns), parts=parts)


def _grammar(problem: Any, transforms: Sequence[Any], given: object) -> Grammar:
    own = declared(problem, Problem)
    if (source := own.default_grammar() if given is None else given) is None:
        raise SettingError(
            f"The problem '{name_of('problem', problem)}' has no grammar of its own. "
            "Give one with grammar= or --grammar."
        )
    grammar = load_grammar(source, own.grammar_parameters)
    for transform in transforms:
        if grammar.genome is not None:
            raise SettingError(
                f"The transform '{name_of('transform', transform)}' rewrites context-free "
                f"grammars, but {grammar.source} is not one. Leave the transform out."
            )
        grammar = transform.transform(grammar)
    return grammar
