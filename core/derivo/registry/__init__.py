"""Finds what the installed plugins offer, and makes components from names and settings."""

from typing import TYPE_CHECKING

from lazy_loader import attach

from derivo.entries import KINDS, Entry, registry

if TYPE_CHECKING:
    from derivo.registry.components import Spec, amend, blame, name_of, resolve
    from derivo.registry.overrides import with_settings
else:  # `derivo --help` needs none of these, and they import NumPy
    _HOMES = {
        "components": ("Spec", "amend", "blame", "name_of", "resolve"),
        "overrides": ("with_settings",),
    }
    __getattr__, _, _ = attach(__name__, submod_attrs=_HOMES)

__all__ = [
    "KINDS",
    "Entry",
    "Spec",
    "amend",
    "blame",
    "name_of",
    "registry",
    "resolve",
    "with_settings",
]
