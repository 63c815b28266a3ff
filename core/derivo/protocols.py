"""What a run asks of each kind of component.

A component is any object with the abstract members of its kind. It may define the other members
too, and otherwise has the defaults that stand here. To have settings that are checked and listed,
make it a frozen attrs class with fields from `derivo.settings`.
"""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

import attrs
from numpy.typing import ArrayLike

from derivo.data import Columns, Derivations, Limits, Phenotypes, Population, Rows
from derivo.grammar import Grammar
from derivo.native import Floats, Indices, Kernel, Pointer, Rng

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from derivo.engine import Run, RunContext

T = TypeVar("T")
_MOST_CACHED = 1000

DERIVATION = "derivation"
"""The kind of genome that every representation can turn into and out of."""


class Context:
    """The grammar and its mapping. In a run, components get a `RunContext`, which can do more."""

    def __init__(self, grammar: Grammar, limits: Limits, representation: "Representation") -> None:
        self.grammar, self.limits, self.representation = grammar, limits, representation
        self.generation = 0
        """The one that is being made, from 0."""
        self.state: dict[str, Any] = {}
        """Whatever a component remembers, under keys of its choosing. Checkpoints save it."""
        self.scratch: dict[Any, Any] = {}
        """What a component keeps only to save work. Checkpoints leave it out."""
        self.parents: Population | None = None
        """While an operator is applied, the parent of each genome that it has been given."""

    def decode(self, genomes: Rows) -> Derivations:
        """The genomes' derivations."""
        return self.representation.decode(genomes, self)

    def cached(self, make: Callable[..., T], *settings: Hashable) -> T:
        """`make(context, *settings)`, kept in `scratch` until the grammar changes."""
        kept: tuple[Grammar, T] | None = self.scratch.get((make, settings))
        if kept is None or kept[0] is not self.grammar:
            while len(self.scratch) > _MOST_CACHED:  # as under a rate that adapts
                self.scratch.popitem()
            kept = self.scratch[make, settings] = self.grammar, make(self, *settings)
        return kept[1]

    def derivations(self, rows: Rows) -> Derivations:
        """Rows of production numbers as derivations of the run's grammar, checked if need be."""
        if type(rows) is Derivations and rows.grammar is self.grammar:
            return rows
        return Derivations(self.grammar, rows, self.limits)


@attrs.define(eq=False)
class Candidates:
    """Individuals that have yet to be scored. A `RunContext` makes them."""

    genomes: Rows
    derivations: Derivations
    columns: Columns
    context: "RunContext"
    known: int = 0
    """So many of the first have been met before, and count as no new individuals."""

    def __len__(self) -> int:
        return len(self.genomes)

    def part(self, start: int, stop: int) -> "Candidates":
        trees = self.derivations.part(start, stop)
        genomes = trees if self.genomes is self.derivations else self.genomes.part(start, stop)
        columns = {name: column[start:stop] for name, column in self.columns.items()}
        known = min(max(self.known - start, 0), stop - start)
        return Candidates(genomes, trees, columns, self.context, known)


class Component(Protocol):
    """What a component of any kind may define."""

    needs: tuple[str, ...] = ()
    """The columns that it reads from populations: `errors`, one of the problem's own such as
    `outputs` or `descriptors`, or `id`, `parents`, `parent_cost`, `operator` or `age`. With
    `offspring`, the run keeps each generation's for its observers."""
    remembers: tuple[str, ...] = ()
    """Attributes of the started component that checkpoints save."""

    def check(self, context: Context) -> None:
        """Raise `SettingError` before the run if it cannot work there."""

    def start(self, context: "RunContext", rng: Rng) -> Any:
        """The object that one run calls in its place, which may have state. It breeds and scores
        only later, once all have started.
        """
        return self

    def kernel(self, context: Context) -> Kernel | None:
        """Its step in C, for a selection, operator, representation or replacement."""
        return None


class Search(Protocol):
    """An algorithm at work in one run, which calls `ask` and `tell` by turns."""

    population: Population | None = None
    """What the history and observers see. Checkpoints save it, and the run may replace it."""
    generation_ended: bool = True
    """Read after each `tell`. The run records, observes and stops only between generations."""
    remembers: tuple[str, ...] = ()
    """Further attributes that checkpoints save."""
    elders: Indices | None = None
    """Those of the population that it has kept from the generation before. None: any may be."""
    rescores: bool = False
    """When fitness has changed, it sees to its survivors itself. Otherwise the run scores the
    whole population again before the next generation."""

    @abstractmethod
    def ask(self, most: int) -> Candidates | Rows:
        """What to score next: candidates, genomes or trees. The budget has room for `most`."""

    @abstractmethod
    def tell(self, scored: Population) -> None:
        """The same individuals in the same order, with their scores."""

    def admit(self, migrants: Derivations) -> bool:
        """Take in trees from another island. Unless it says so, they replace the worst."""
        return False

    def compiled(self) -> Pointer | None:
        """A `dv_search *`, if it holds its population in C, and perhaps asks and is told there."""
        return None


class Algorithm(Component, Protocol):
    genome: str | None = None
    """The kind that it makes itself, if any. A run with another kind is refused."""

    @abstractmethod
    def start(self, context: "RunContext", rng: Rng) -> Search: ...

    def arrange(self, problem: Any, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """For one that is made of other searches: the `parts`, each a `Setup` built from the
        settings that the user gave, and any settings of the whole that follow from them.
        """
        return {}


class Representation(Component, Protocol):
    @property
    @abstractmethod
    def genome(self) -> str:
        """The kind of its genomes. Initialisers and operators name the kind that they suit."""

    @abstractmethod
    def decode(self, genomes: Rows, context: Context) -> Derivations: ...

    @abstractmethod
    def encode(self, derivations: Derivations, context: Context, rng: Rng) -> Rows: ...

    def observe(self, run: "Run") -> None:
        """Called after each generation, before the observers."""


class Initialiser(Component, Protocol):
    genome: str | None = None
    """The kind that it makes. None suits any."""

    @abstractmethod
    def create(self, count: int, context: Context, rng: Rng) -> Rows:
        """Genomes, or `Derivations` for the representation to encode."""


class Operator(Component, Protocol):
    genome: str | None = None
    """The kind that it suits. With `DERIVATION` it works on trees under any representation."""
    probability: float = 1.0
    """Of acting on each parent or pair. It must see to that itself."""
    pairs: bool = False
    """It crosses neighbours, so a child has two parents."""

    @abstractmethod
    def apply(self, genomes: Rows, context: Context, rng: Rng) -> Rows:
        """One child for each parent."""


class Selection(Component, Protocol):
    ranks_by: str = "costs"
    """What it gets of the population: `costs`, `objectives`, `errors` or the `population`."""
    case_share: float = 1.0
    """Evaluate each generation on this share of the fitness cases, if the problem can."""

    @abstractmethod
    def select(self, fitness: Floats, count: int, rng: Rng) -> Indices:
        """The parents. Fitness comes as a cost: lower is better, and infinity is the worst."""


class Replacement(Component, Protocol):
    ranks_by: str = "costs"
    """As for a selection."""
    compares: bool = True
    """Parents compete with offspring, so both must have been scored under the same fitness."""

    @abstractmethod
    def brood(self, population: int) -> int:
        """The offspring to breed before each replacement."""

    @abstractmethod
    def survivors(self, parents: Floats, offspring: Floats, rng: Rng) -> Indices:
        """As many indices as there are parents. Offspring are numbered after the parents."""


Evaluate: TypeAlias = Callable[[Phenotypes, int], ArrayLike | Mapping[str, ArrayLike]]
"""Scores phenotypes. If it needs chance, phenotype i draws from the stream `seed + i`.

To give further columns, it returns them by name, beside `fitness`. If it has a `kernel(context)`
as a component may, and the problem is deterministic, that evaluates in its place where it can.
"""


class Caller(Protocol):
    """Hands a run's evaluations to the program that calls `Run.ask` and `Run.tell`."""

    waiting: bool

    def ask(self, run: "Run") -> list[str]: ...

    def tell(self, run: "Run", scores: Any) -> None: ...


@attrs.frozen
class Objective:
    """How one run scores phenotypes."""

    evaluate: Evaluate
    """One fitness for each phenotype, or one row of several objectives."""
    maximise: bool | tuple[bool, ...] = attrs.field(default=False, kw_only=True)
    """A tuple gives the direction of each of several objectives."""
    goal: float | None = attrs.field(default=None, kw_only=True)
    """The fitness at which the problem is solved."""
    deterministic: bool = attrs.field(default=False, kw_only=True)
    """One phenotype always gets the same scores for one request, so they may be remembered."""
    changes: bool = attrs.field(default=False, kw_only=True)
    """Fitness depends on `phenotypes.request.generation`, so survivors are scored again."""
    threaded: bool = attrs.field(default=False, kw_only=True)
    """`evaluate` releases the GIL and may run on several threads at once."""
    seconds: float | None = attrs.field(default=None, kw_only=True)
    """A generous guess at the time that one phenotype takes. Else the first are timed."""
    whole_batches: bool = attrs.field(default=False, kw_only=True)
    """Never split a batch, although Ctrl-C and time limits must then wait for it."""
    evaluate_cases: Evaluate | None = attrs.field(default=None, kw_only=True)
    """As `evaluate`, with the error on each case after the objectives, or under `errors`."""
    cases: int = attrs.field(default=0, kw_only=True)
    samples: bool = attrs.field(default=False, kw_only=True)
    """`evaluate_cases` keeps to `phenotypes.request.cases`."""
    pass_fail: bool = attrs.field(default=False, kw_only=True)
    """Every error is 0 or 1, so a bit will hold it. `evaluate_cases` may then give `failures` in
    place of `errors`: the rows of `numpy.packbits`, padded with zeros to a multiple of 8 bytes."""
    columns: Mapping[str, int | None] = attrs.field(factory=dict, kw_only=True)
    """What else it gives on request, with the numbers in a row. None: one for each case."""
    test: Evaluate | None = attrs.field(default=None, kw_only=True)
    """As `evaluate`, on cases that never steer the search. Only the best so far is tested."""
    state: dict[str, Any] = attrs.field(factory=dict, kw_only=True)
    """Arrays and JSON values that `evaluate` updates. Checkpoints save and refill this dict."""
    details: Callable[[str], Mapping[str, Any]] | None = attrs.field(default=None, kw_only=True)
    """Given the best phenotype when the run ends, further JSON values for its result."""
    noisy: bool | None = attrs.field(default=None, kw_only=True)
    """Scores are partly luck, so the winner is chosen and scored afresh. None: find out."""
    confirm: Callable[[list[str], int], tuple[int, float]] | None = attrs.field(
        default=None, kw_only=True
    )
    """The problem's own way to do that. Given the finalists, best first, and the run's
    evaluations, it names the winner's place and measures its fitness."""
    caller: Caller | None = attrs.field(default=None, kw_only=True)
    close: Callable[[], None] | None = attrs.field(default=None, kw_only=True)
    """Ends what `evaluate` started, when the run stops or fails. Evaluation may yet follow."""


class Problem(Protocol):
    @abstractmethod
    def prepare(self, grammar: Grammar, rng: Rng) -> Objective:
        """Called once for each run, which may draw its own fitness cases."""

    def check(self, context: Context) -> None:
        """Raise `SettingError` before the run if it cannot work there."""

    def default_grammar(self) -> Grammar | None:
        return None

    def grammar_parameters(self) -> Mapping[str, Any]:
        """Values for a grammar's `GE_RANGE:name` and `<each=name>`."""
        return {}

    def files(self) -> list[Any]:
        """The paths of files that it reads, but that none of its settings names."""
        return []

    def draw(self, phenotype: str, figure: "Figure") -> None:
        """Show a program, for the report."""


class Method(Protocol):
    fixes: tuple[str, ...] = ()
    """Settings of its preset that the user has set through its own, so that the run's give way."""

    @abstractmethod
    def preset(self) -> Mapping[str, Any]:
        """Settings of `derivo.evolve`, any of which the user may override. They are laid over those
        of their `method`, or with no `representation` over the default method's.
        """

    def grammar_for(self, given: Any, load: Callable[[Any], Grammar]) -> Grammar:
        """The run's grammar. `load` reads and transforms one, and for None the problem's."""
        return load(given)


class Transform(Component, Protocol):
    @abstractmethod
    def transform(self, grammar: Grammar) -> Grammar: ...


class Observer(Component, Protocol):
    genome: str | None = None
    """As for an operator."""
    changes_grammar: bool = False
    """It calls `run.change_grammar`, so islands refuse it."""

    @abstractmethod
    def observe(self, run: "Run") -> None:
        """Called after each generation. It may change the run or stop it."""

    def conclude(self, run: "Run") -> None:
        """Called once when the run has stopped, unless by Ctrl-C. It may still score."""


class Metric(Component, Protocol):
    @abstractmethod
    def measure(self, run: "Run") -> float | Mapping[str, float]:
        """This generation's value for the history, or values for several columns by name."""


def defines(component: object, member: str) -> bool:
    """Whether it has a method of its own by that name. A mere setting is none."""
    return callable(getattr(component, member, None))


class _Declared:
    __slots__ = ("_component", "_kind")

    def __init__(self, component: object, kind: type) -> None:
        self._component, self._kind = component, kind

    def __getattribute__(self, name: str) -> Any:
        component = _COMPONENT_OF(self)
        default = getattr(_KIND_OF(self), name)
        own = getattr(component, name, default)
        is_missing = type(default) is FunctionType and (own is default or not callable(own))
        return MethodType(default, component) if is_missing else own


_COMPONENT_OF, _KIND_OF = (vars(_Declared)[slot].__get__ for slot in _Declared.__slots__)


def declared(component: object, kind: Callable[..., T]) -> T:
    """The component, with the defaults of its kind for the members that it leaves out."""
    return _Declared(component, kind)  # type: ignore[arg-type,return-value]


def kernel_of(component: object, step: str, context: Context) -> Kernel | None:
    """Its kernel, unless a subclass has overridden the step that the kernel stands for."""
    owner: Mapping[str, Any] = next(
        (vars(each) for each in type(component).__mro__ if step in vars(each)), {}
    )
    return declared(component, Component).kernel(context) if "kernel" in owner else None
