"""`derivo import`, which turns a parameter file of PonyGE2 into an experiment file."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_commands() -> Offers:
    from derivo.cli import Deferred

    summary = "Turn a PonyGE2 parameter file into an experiment file."
    return {"import": Deferred(f"{__name__}.command:import_command", summary)}
