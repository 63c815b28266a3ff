"""Finds who sits which exam in the shapes that student record systems export."""

import re
from collections import Counter
from typing import NamedTuple

import pandas as pd

from derivo import DataError
from derivo_plugins.tables import find_column
from derivo_plugins.timetabling.sheets import NO, NOUNS, YES, Sheet, fitting, plain

_SUBJECT = re.compile("(subject|subj|dept|department|course)(area|code|prefix)?|prefix")
_NUMBER = re.compile(
    "(cat|catalog|catalogue|course|crse|module|paper)?(nbr|no|nr|num|numb|number)|(course|module)code"
)
_CATALOGUE = re.compile("catalog(ue)?|course|crse")
_NUMBERED = re.compile(rf"(({NOUNS['exam']})(code|id)?\d+(code|id)?|\d+(st|nd|rd|th)exam)")
_CODE = re.compile(r"([^\W\d]{1,8}[ -]?)?\d[\w.-]*")
_WHOLE_CODE = re.compile(r"[^\W\d]{2,8}-?\d{2,}\w?")
_MARKS = YES | NO | {""}
_TITLES = ("name", "title")
_CURE = ", or name it with --{0}-column ({0}_column)."


class Enrolments(NamedTuple):
    students: "pd.Series[str]"
    exams: "pd.Series[str]"
    """Both have an entry for each enrolment, under the number of its row."""
    columns: str
    """Where they were found, in words."""


def find_enrolments(sheet: Sheet, student: str | None, exam: str | None) -> Enrolments:
    named = [] if exam is None else _named(sheet, exam)
    sheet.free = [header for header in sheet.free if header not in named]
    student = find_column(sheet.table, student) if student else _header(sheet, "student")
    if student is None and len(sheet.free) == 2 - bool(named):
        others = [header for header in sheet.free if not fitting("exam", [header])]
        student = others[0] if len(others) == 1 else None
    if student is None or student in named:
        raise sheet.lacks("student", _CURE.format("student"))
    students = sheet.take(student, filled=True)
    exams, where = _exams(sheet, named)
    split = _split_lists(exams, one_row_each=students.is_unique and exams.index.is_unique)
    where += ", several to a cell" if len(split) > len(exams) else ""
    students, exams = (each.str.split().str.join(" ") for each in (students[split.index], split))
    for role, names in (("student", students), ("exam", exams)):
        _refuse_lookalikes(sheet, role, names)
    return Enrolments(students, exams, f"students from '{student}', exams from {where}")


def _header(sheet: Sheet, role: str) -> str | None:
    return sheet.header(role, _CURE.format(role))


def _named(sheet: Sheet, name: str) -> list[str]:
    """`Subject+Number` names two columns that make a code together."""
    whole = "+" not in name or plain(name) in map(plain, sheet.free)
    return [
        find_column(sheet.table, each.strip()) for each in ([name] if whole else name.split("+"))
    ]


def _exams(sheet: Sheet, named: list[str]) -> "tuple[pd.Series[str], str]":
    if len(parts := named or _subject_and_number(sheet)) > 1:
        first, *rest = (sheet.take(header, filled=True) for header in parts)
        return first.str.cat(pd.concat(rest, axis=1), sep=" "), " and ".join(
            map(repr, parts)
        ) + " together"
    numbered = [header for header in sheet.free if _NUMBERED.fullmatch(plain(header))]
    sheet.free = [header for header in sheet.free if header not in numbered]
    first_header = parts[0] if parts else _header(sheet, "exam")
    if headers := [first_header, *numbered] if first_header else numbered:
        cells = pd.concat([sheet.take(header, filled=len(headers) == 1) for header in headers])
        return cells[cells != ""], ", ".join(map(repr, headers))
    marks = {header: sheet.take(header).str.casefold() for header in list(sheet.free)}
    ticked = {
        header: pd.Series(header, cells.index[cells.isin(YES)], object)
        for header, cells in marks.items()
        if cells.isin(_MARKS).all()
    }
    if len(ticked) > 1:
        for header, cells in marks.items():
            if header not in ticked and cells.isin(YES).any():
                row, cell = next(iter(cells[~cells.isin(_MARKS)].items()))
                raise DataError(f"{sheet.place(row)}: '{cell}' under '{header}' is no tick.")
        return pd.concat(ticked.values()), "the ticks under " + ", ".join(map(repr, ticked))
    # A file with no header at all fits no role, so its first row is never taken for one.
    if len(marks) == 1 and not any(fitting(role, list(marks)) for role in NOUNS):
        (header,) = marks
        return sheet.take(header, filled=True), repr(header)
    raise sheet.lacks("exam", _CURE.format("exam"))


def _subject_and_number(sheet: Sheet) -> list[str]:
    def numbers(header: str) -> bool:
        if not (_NUMBER.fullmatch(plain(header)) or _CATALOGUE.fullmatch(plain(header))):
            return False
        cells = sheet.table[header].dropna().astype(str)
        counts_rows = len(cells) > 1 and cells.tolist() == [str(n + 1) for n in range(len(cells))]
        return not counts_rows and bool(cells.str.match(r"\s*[A-Za-z]?\d").all())

    catalogue = [header for header in sheet.free if numbers(header)]
    subjects = [
        header
        for header in sheet.free
        if _SUBJECT.fullmatch(plain(header))
        and not sheet.table[header].dropna().astype(str).str.contains(r"\d").any()
    ]
    if not (subjects and catalogue):
        return []
    others = [header for header in sheet.free if header not in subjects + catalogue]
    catalogue += [each for each in fitting("exam", others) if not plain(each).endswith(_TITLES)]
    # A department may be the student's, and would then cut one exam into several.
    if plain(subjects[0]).startswith("dep") and len(subjects + catalogue) == 2:
        if sheet.table.groupby(catalogue[0])[subjects[0]].nunique().max() == 1:
            return catalogue
        raise DataError(
            f"{sheet.path}: is '{subjects[0]}' part of the exam's name? Give --exam-column "
            f"'{subjects[0]}+{catalogue[0]}' if so, and otherwise '{catalogue[0]}'."
        )
    if len(subjects) + len(catalogue) > 2:
        raise DataError(
            f"{sheet.path}: the exam could be made of any of {subjects + catalogue}. Name its "
            f"columns, as in: --exam-column '{subjects[0]}+{catalogue[0]}'"
        )
    return subjects + catalogue


def _split_lists(cells: "pd.Series[str]", one_row_each: bool) -> "pd.Series[str]":
    """A title may hold a comma too, so a cell is a list only if its pieces look like exams."""
    pieces = {cell: _pieces(cell, "[;|,\n]") for cell in cells.unique()}
    seen = Counter(piece.casefold() for each in pieces.values() for piece in set(each))
    whole = {cell.casefold() for cell in pieces}
    separator = "[;|\n]" if any(re.search("[;|\n]", cell) for cell in pieces) else ","

    def exams_in(cell: str) -> list[str]:
        words, own = _pieces(cell, r"[;|,\s]|(?<=\s)(?:and|&)(?=\s)"), pieces[cell]
        if len(words) > 1 and all(map(_WHOLE_CODE.fullmatch, words)):
            return words
        if all(map(_CODE.fullmatch, own)) or all(piece.casefold() in whole for piece in own):
            return own or [cell]
        recurs = separator != "," and any(seen[piece.casefold()] > 1 for piece in own)
        return _pieces(cell, separator) if one_row_each or recurs else [cell]

    return cells.map({cell: exams_in(cell) for cell in pieces}).explode()


def _pieces(cell: str, separator: str) -> list[str]:
    return [piece.strip() for piece in re.split(separator, cell) if piece.strip()]


def _refuse_lookalikes(sheet: Sheet, role: str, names: "pd.Series[str]") -> None:
    """Taken for two, they would hide a clash. Taken for one, they might invent some."""
    distinct = names[~names.str.casefold().duplicated().to_numpy()]
    keys = distinct.str.casefold().str.replace(
        r"^0+(?=.)|\.0$|(?<=[^\W\d])[ _-]+(?=\d)", "", regex=True
    )
    if (repeats := keys.duplicated().to_numpy()).any():
        twins = distinct[(keys == keys[repeats].iloc[0]).to_numpy()]
        (row, one), (other_row, other), *_ = twins.items()
        raise DataError(
            f"{sheet.path}: are '{one}' (row {row}) and '{other}' (row {other_row}) one {role} or "
            "two? Spell them alike, or make them differ in more than zeros and spacing."
        )
