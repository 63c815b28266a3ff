"""BNF that nobody has vouched for, and that may have been meant as something else."""

from contextlib import suppress
from pathlib import Path

from derivo import GrammarError
from derivo.grammar import Bnf, Rule, Source, write_rules
from derivo_plugins.notations.ambiguities import refuse_ambiguities
from derivo_plugins.notations.foreign import REFUSED_SUFFIXES, AdvisingBnf
from derivo_plugins.notations.misreadings import misreading


class CautiousBnf(AdvisingBnf):
    """derivo's BNF, and the default. It refuses what was evidently written in another notation."""

    def read(self, source: Source) -> list[Rule]:
        if advice := REFUSED_SUFFIXES.get(Path(source.name).suffix.lower()):
            raise GrammarError(f"{source.name}: {advice}")
        written = self.scan(source)
        refuse_ambiguities(source.text, written, source.name)
        doubt = misreading(written, source)
        if doubt and not _was_saved(source):
            raise GrammarError(doubt)
        return self.rules(written, source)


def _was_saved(source: Source) -> bool:
    """derivo 0.1 wrote no header on a learnt grammar, or in a results folder."""
    import hashlib

    digest = hashlib.sha256(source.text.encode(errors="replace")).hexdigest()
    if Path(source.name).stem == digest[:16]:
        return True
    if "<weight=" in source.text:
        with suppress(GrammarError, KeyError):
            rules = {rule.name: rule for rule in Bnf().read(source)}
            return write_rules(rules, False, False) == source.text
    return False
