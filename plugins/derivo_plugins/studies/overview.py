"""The reports: one for each study with its plots, and a page that leads to them all."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from derivo import DataError, load_results
from derivo.experiments import Results
from derivo_plugins.studies.answers import answers_from
from derivo_plugins.studies.catalogue import studies
from derivo_plugins.studies.findings import LEGEND, Findings

PAGE = "report.html"
_MARK = '<meta name="generator" content="derivo reproduce">'


def require_own_page(out: Path) -> None:
    """The overview replaces only an earlier overview."""
    page = out / PAGE
    if page.exists() and not (page.is_file() and _MARK.encode() in page.read_bytes()):
        raise DataError(f"{page} is another report, and is never overwritten. Change --out.")


def write_study_report(findings: Findings, results: Results) -> None:
    from derivo_plugins.report import write_report  # Matplotlib is slow to import

    write_report(results, opening=findings.tables())


def _with_earlier(found: Sequence[Findings], out: Path) -> Iterator[Findings]:
    """Adds the finished studies that the last overview led to, in the papers' order."""
    fresh = {findings.study.name: findings for findings in found}
    last = (out / PAGE).read_bytes() if (out / PAGE).exists() else b""
    for name, study in studies().items():
        if name in fresh:
            yield fresh[name]
        elif f'href="{name}/{PAGE}"'.encode() in last and (out / name / PAGE).exists():
            results = load_results(out / name)
            if not results.missing:
                yield Findings.of(study, results)


def write_overview(found: Sequence[Findings], out: Path) -> Path:
    import jinja2

    found = list(_with_earlier(found, out))
    answers = answers_from([each for findings in found for each in findings.contrasts])
    text = Path(__file__).with_name("overview.html").read_text(encoding="utf-8")
    template = jinja2.Template(text, autoescape=True, undefined=jinja2.StrictUndefined)
    page = template.render(found=found, answers=answers, legend=LEGEND, mark=_MARK, page=PAGE)
    try:
        (out / PAGE).write_text(page, encoding="utf-8")
    except OSError as error:
        raise DataError(f"Cannot write {out / PAGE}: {error.strerror}.") from None
    return out / PAGE
