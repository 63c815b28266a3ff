"""Exam timetabling: evolved heuristics that construct (Nohejl 2011, section 3.9) and improve."""

from lazy_loader import attach

from derivo import Offers, hookimpl

_HOMES = {
    "construction": ["construct"],
    "demo": ["generate_instance"],
    "facilities": ["Calendar", "Room", "Sitting", "Weights"],
    "instance": ["Instance"],
    "itc": ["write_itc"],
    "repairing": ["repair"],
    "problem": ["Timetabling"],
    "reading": ["read_instance"],
    "solver": ["Plan", "Solver", "Unsolved", "solve"],
    "sources": ["Sources"],
    "timetable": ["Timetable"],
    "timetable_files": ["read_published", "read_timetable", "write_timetable"],
    "training": ["TimetableSearch"],
}
__all__ = [name for names in _HOMES.values() for name in names]
__getattr__, _, _ = attach(__name__, submod_attrs=_HOMES)


@hookimpl
def derivo_problems() -> Offers:
    return {"timetable-search": f"{__name__}.training:TimetableSearch"}


@hookimpl
def derivo_methods() -> Offers:
    return {"gphh": f"{__name__}.method:Gphh"}


@hookimpl
def derivo_commands() -> Offers:
    return {"timetable": f"{__name__}.command:timetable"}
