"""The `derivo` command. Plugins add their own commands through the hook `derivo_commands`."""

import errno
import gc
import os
import sys
from typing import TYPE_CHECKING, Any

import click
from lazy_loader import attach

from derivo.entries import Entry, registry
from derivo.errors import DerivoError, suggest
from derivo.signals import sigterm_as_interrupt

if TYPE_CHECKING:
    from derivo.cli.executing import execute, execution_options
    from derivo.cli.options import assigned, json_option
    from derivo.cli.summary import leave
else:
    __getattr__, _, _ = attach(
        __name__,
        submod_attrs={
            "executing": ("execute", "execution_options"),
            "options": ("assigned", "json_option"),
            "summary": ("leave",),
        },
    )

__all__ = [
    "INTERRUPTED",
    "Deferred",
    "Mistake",
    "assigned",
    "execute",
    "execution_options",
    "json_option",
    "leave",
    "main",
]

INTERRUPTED = 130
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Mistake(click.ClickException):
    exit_code = 2


class Deferred(click.Command):
    """Stands in `derivo --help` for the command "module:name", which is imported only to be run."""

    def __init__(self, target: str, summary: str) -> None:
        super().__init__(None, help=summary)
        self.target = target


_OWN = {
    "run": Deferred(
        "derivo.cli.run:run", "Evolve programs with one setup or several, and compare them."
    ),
    "resume": Deferred("derivo.cli.run:resume", "Finish a stopped experiment, or add runs to it."),
    "list": Deferred(
        "derivo.cli.listing:list_components",
        "Show the components, their settings and their packages.",
    ),
}


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        gc.disable()  # until the command is loaded: its imports make objects, but no garbage
        try:
            with sigterm_as_interrupt():
                return super().__call__(*args, **kwargs)
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            # Python would try to flush the rest as it exits, and fail again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            Mistake(f"Cannot write {error.filename or 'the output'}: {error.strerror}.").show()
            sys.exit(Mistake.exit_code)
        finally:
            _resume_collecting()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_OWN, *registry().entries("command")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in (known := self.list_commands(ctx)):
            raise Mistake(f"There is no command '{cmd_name}'. {suggest(cmd_name, known)}")
        try:
            return _entry(cmd_name).load()  # type: ignore[no-any-return]
        except DerivoError as error:
            return _broken(cmd_name, error)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name and isinstance(command, Deferred):
            command = _entry(name)._replace(target=command.target).load()
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DerivoError as error:
            raise Mistake(str(error)) from None
        except MemoryError:
            raise Mistake("The job does not fit in memory. Lower its size.") from None
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


def _entry(name: str) -> Entry:
    if name in _OWN:
        return Entry("command", name, "derivo", _OWN[name])
    return registry().find("command", name)


def _resume_collecting() -> None:
    if not gc.isenabled():
        gc.freeze()  # the libraries last as long as the process, so collections may skip them
        gc.enable()


def _broken(name: str, error: DerivoError) -> click.Command:
    """Stands in for a command that failed to load, so that the others' help still shows."""

    def fail() -> None:
        raise error

    leniency = {"ignore_unknown_options": True, "allow_extra_args": True}
    return click.Command(name, leniency, fail, help="Failed to load.")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="derivo")
def main() -> None:
    """Evolve programs under a grammar."""
    _resume_collecting()
