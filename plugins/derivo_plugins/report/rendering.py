"""A figure as the bytes of a file, in whatever script its labels are written."""

import base64
import io
import re
import warnings
from functools import cache, lru_cache

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

DOTS = 300


class MissingFont(UserWarning):
    """No installed font has some characters of a label, so a PDF shows boxes in their place."""


def rendered(figure: Figure, form: str) -> bytes:
    """Without a date, so that the same results give the same bytes."""
    if form != "svg" and (lacking := "".join(map(_find_fonts, figure.findobj(Text)))):
        warnings.warn(
            f"No installed font has '{''.join(dict.fromkeys(lacking))[:20]}', so the {form} "
            "figures show boxes. Install one, such as Noto Sans CJK, and delete "
            f"{matplotlib.get_cachedir()}; or use the svg figures.",
            MissingFont,
            stacklevel=1,
        )
    file = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(form)
    # An SVG keeps its text as text, for the viewer's fonts to draw: outlines are slow to write.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure.savefig(
            file,
            format=form,
            dpi=DOTS if form == "png" else "figure",
            metadata=undated,
            bbox_inches=_edges(figure),
        )
    return file.getvalue()


def embedded(svg: bytes, figure: Figure) -> str:
    """As an image, in which a browser runs no script, and without a legend that hangs outside."""
    if edges := _edges(figure):
        width, height = 72 * figure.get_size_inches()
        corner = f"{-72 * edges.x0:g} {72 * edges.y1 - height:g}"
        frame = f'width="{width:g}pt" height="{height:g}pt" viewBox="{corner} {width:g} {height:g}"'
        svg = re.sub(rb'width="\S+" height="\S+" viewBox="[^"]+"', frame.encode(), svg, count=1)
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


@lru_cache(maxsize=1)  # a figure keeps its legend from one panel to the next
def _edges(figure: Figure) -> Bbox | None:
    """Takes in a legend that hangs outside. To ask for "tight" would draw everything twice."""
    inches = figure.dpi_scale_trans.inverted()
    texts = [each.get_window_extent().transformed(inches).padded(0.1) for each in figure.texts]
    return Bbox.union([figure.bbox_inches, *texts]) if texts else None


def _find_fonts(text: Text) -> str:
    """Add fonts for the characters that the text's own lacks. Returns those that none has."""
    if text.get_text().isascii():
        return ""
    own = str(font_manager.findfont(text.get_fontproperties()))
    foreign = [c for c in text.get_text() if not c.isascii() and not _has(own, c)]
    families = dict.fromkeys([*text.get_fontfamily(), *filter(None, map(_family_with, foreign))])
    text.set_fontfamily(list(families))
    return "".join(character for character in foreign if not _family_with(character))


@cache
def _family_with(character: str) -> str | None:
    # Last Resort has a box for every character.
    fonts = (font for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name)
    plain = (font for font in fonts if font.style == "normal" and font.weight == 400)
    return min((font.name for font in plain if _has(font.fname, character)), default=None)


def _has(font_file: str, character: str) -> bool:
    return bool(font_manager.get_font(font_file).get_char_index(ord(character)))
