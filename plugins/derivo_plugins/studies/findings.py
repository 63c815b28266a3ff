"""All that one study found, and its tables for people."""

from collections.abc import Mapping

import attrs

from derivo.experiments import Results
from derivo_plugins.studies.answers import p_text
from derivo_plugins.studies.catalogue import Study
from derivo_plugins.studies.contrasts import BEST, COST, FINISH, SUCCESS, Contrast, contrasts_of
from derivo_plugins.studies.verdicts import Row, Time, rows_of, times_of

Table = list[Mapping[str, str]]

LEGEND = (
    "A figure matches within 5 points of the published rate, or 5% of the published cost. A rate "
    "further off is compatible if Fisher's exact test gives p of 0.01 or more, and else differs. "
    "A setup is ahead at the 5% level, with Holm's correction within each table. A run finishes "
    "better if it solves the problem sooner or, failing that, ends nearer."
)
_FORMATS = {SUCCESS: ".1%", FINISH: ".0%", BEST: ".3g", COST: ".2f", "cost": ".2f"}


@attrs.frozen
class Findings:
    """Of an experiment whose runs have all finished."""

    study: Study
    title: str
    rows: list[Row]
    times: list[Time]
    contrasts: list[Contrast]

    @classmethod
    def of(cls, study: Study, results: Results) -> "Findings":
        summaries = study.summaries(results)
        rows, times = rows_of(study, summaries), times_of(study, summaries)
        title = f"{results.title}: {study.source}, seed {results.seed}"
        return cls(study, title, rows, times, contrasts_of(study, results))

    def tables(self) -> dict[str, Table]:
        """By heading. The first has the rows."""
        published = any(row.published is not None for row in self.rows)
        tables: dict[str, Table] = {
            "Published against measured" if published else "Measured": list(map(_row, self.rows))
        }
        if self.times:
            tables["Seconds for ten runs on every instance"] = list(map(_time, self.times))
        for each in self.contrasts:
            heading = f"{each.measure[0].upper()}{each.measure[1:]}, pair by pair"
            tables.setdefault(heading, []).append(_contrast(each))
        return {heading: _without_empty_columns(table) for heading, table in tables.items()}

    def notes(self) -> list[str]:
        """What is known of the rows that differ."""
        setups: dict[str, list[str]] = {}
        for row in self.rows:
            if row.note:
                setups.setdefault(row.note, []).append(row.setup)
        return [f"{', '.join(names)}: {note}" for note, names in setups.items()]


def _figure(value: float | None, measure: str) -> str:
    return "" if value is None else format(value, _FORMATS.get(measure, ",.2f"))


def _row(row: Row) -> dict[str, str]:
    interval = " to ".join(_figure(end, row.measure) for end in row.interval)
    return {
        "Setup": row.setup,
        "Runs": str(row.runs),
        "Published": _figure(row.published, row.measure),
        "Measured": _figure(row.measured, row.measure),
        "95% interval" if row.measure == SUCCESS else "Best to worst": interval,
        "Fresh seeds": _figure(row.fresh, row.measure),
        "p": "" if row.p is None else p_text(row.p, ""),
        "Verdict": row.verdict or "",
    }


def _time(time: Time) -> dict[str, str]:
    return {
        "Setup": time.setup,
        "Published (laptop of 2008)": f"{time.published:,.0f}",
        "Measured": f"{time.measured:,.1f}",
    }


def _contrast(contrast: Contrast) -> dict[str, str]:
    figures = (contrast.of_baseline, contrast.of_rival)
    return {
        "Pair": f"{contrast.baseline} / {contrast.rival}",
        "Measured": " / ".join(_figure(each, contrast.measure) for each in figures),
        "p": p_text(contrast.p, ""),
        "Ahead": contrast.leader or "neither",
    }


def _without_empty_columns(table: Table) -> Table:
    kept = [key for key in table[0] if any(row[key] for row in table)]
    return [{key: row[key] for key in kept} for row in table]
