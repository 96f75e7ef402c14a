"""The look of every figure: colour-blind-safe, without pyplot, and with text drawn as typed."""

import io
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager, rcsetup
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from socialcore.common.arrays import Pixels
from socialcore.common.files import write_bytes
from socialcore.report.sections import Panel

# Okabe and Ito's palette, then two of Paul Tol's colours in place of its faint yellow and black.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933")
BLUE, ORANGE, GREEN, PINK, SKY, VERMILION = COLOURS[:6]
MARKERS = ("o", "s", "^", "v", "P", "X", "D")
INK = "#1f2933"
GREY = "#7b8794"
FAINT = "#e4e7eb"
COLUMN = 4.0
"""Inches of a figure that can be read on a phone and on paper."""
JOURNAL_COLUMN = 3.5
"""Inches of a figure's file, at which the smallest text has 7 points."""
SMALL = 8
"""Points of the smallest text."""
DPI = 130
SIMULATED = "simulated study: not a result on real data"

_CJK_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Microsoft YaHei", "Arial Unicode MS")


@cache
def _style() -> dict[Any, Any]:
    installed = set(font_manager.get_font_names())
    return {
        "text.parse_math": False,
        "text.usetex": False,
        "text.hinting": "no_hinting",  # so that the layout measures text as an SVG draws it
        "font.family": ["DejaVu Sans", *filter(installed.__contains__, _CJK_FONTS), "sans-serif"],
        "font.sans-serif": ["Verdana", "DejaVu Sans"],
        "font.size": 9,
        **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), SMALL),
        "legend.columnspacing": 1,
        "legend.handlelength": 1.5,
        "svg.fonttype": "none",
        "svg.hashsalt": "socialcore",
        "axes.titlesize": 9.5,
        "figure.labelsize": 9,
        "axes.prop_cycle": rcsetup.cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.edgecolor": GREY,
        "grid.color": FAINT,
        "legend.frameon": False,
        "savefig.facecolor": "white",
        "image.cmap": "RdBu_r",
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    }


class _Figure(Figure):
    """A figure that a notebook shows even where pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        return to_png(self)


def new_figure(
    width: float, height: float = 4.0, rows: int = 1, columns: int = 1, **options: Any
) -> tuple[Figure, Any]:
    """A figure of that many inches, and its axes as `Figure.subplots(**options)` gives them.

    This sets Matplotlib's defaults for the process, since artists read them as they are made.
    Mathtext is off, so a logarithmic axis needs a plain formatter.
    """
    mpl.rcParams.update(_style())
    figure = _Figure(figsize=(width, height), dpi=DPI, layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def encode_png(image: Image.Image, **options: Any) -> bytes:
    """The image as a PNG file's bytes. `options` are those of Pillow's `save`."""
    stream = io.BytesIO()
    image.save(stream, "PNG", **options)
    return stream.getvalue()


def to_png(figure: Figure) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format="png", dpi=figure.dpi, metadata={"Software": None})
    return stream.getvalue()


def panel(title: str, caption: str, figure: Figure, png: bool = False, note: str = "") -> Panel:
    """A report panel of the figure as SVG, and with `png` as a PNG too.

    The `note` is drawn under the figure, since a saved figure has no caption.
    """
    mpl.rcParams.update(_style())
    if lines := textwrap.wrap(note, 58):
        figure.set_figheight(figure.get_figheight() + 0.14 * len(lines))
        figure.supxlabel("\n".join(lines), x=0.99, ha="right", color="#52606d", size=SMALL)
    for axes in figure.axes:  # long names at the side can leave little room
        axes.xaxis.label.set_wrap(True)
    if layout := figure.get_layout_engine():  # once, where saving would draw everything twice
        layout.execute(figure)
        figure.set_layout_engine(None)
    figure.set_dpi(2 * DPI)
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(stream := io.StringIO(), format="svg", dpi=300, metadata=unsigned)
    svg = re.sub(r"\n *|[\x00-\x1f]", " ", stream.getvalue())  # XML refuses control characters
    return Panel(title, caption, to_png(figure) if png else b"", svg=svg[svg.index("<svg") :])


def file_name(title: str) -> str:
    """The first words of a figure's title, joined by hyphens."""
    return "-".join(re.findall(r"\w+", title.lower()))[:50]


def figure_files(panels: Iterable[Panel]) -> Iterator[tuple[str, bytes]]:
    """Each panel's file name and content: an SVG of a journal's column, or a picture's PNG."""
    uses = Counter[str]()
    for drawn in panels:
        name = file_name(drawn.title)
        uses[name] += 1
        if uses[name] > 1:
            name += f".{uses[name]}"
        if drawn.svg:
            yield f"{name}.svg", re.sub(r'([\d.]+)pt"', _for_print, drawn.svg, count=2).encode()
        else:
            yield f"{name}.png", drawn.png


def _for_print(length: re.Match[str]) -> str:
    return f'{float(length[1]) * JOURNAL_COLUMN / COLUMN:g}pt"'


def mark_simulated_svg(svg: str) -> str:
    """The SVG under a banner that says "simulated"."""

    def taller(found: re.Match[str]) -> str:
        width = float(found["width"])
        height = float(found["height"]) + 18
        return (
            f'height="{height}pt" viewBox="0 -18 {width} {height}"{found["rest"]}>'
            f'<rect y="-18" width="{width}" height="16" fill="#fff3c4"/><text x="6" y="-7" '
            f'font-size="9" font-family="sans-serif" fill="{INK}">{SIMULATED}</text>'
        )

    size = r'height="[^"]*" viewBox="0 0 (?P<width>\S+) (?P<height>[^"]+)"(?P<rest>[^>]*)>'
    return re.sub(size, taller, svg, count=1)


def mark_simulated(png: bytes) -> bytes:
    """The PNG under a banner that says "simulated"."""
    picture = Image.open(io.BytesIO(png))
    size = max(10, min(picture.width // 24, 16), picture.width // 32)
    marked = Image.new("RGB", (picture.width, picture.height + 2 * size), "#fff3c4")
    marked.paste(picture, (0, 2 * size))
    font = ImageFont.load_default(size)
    ImageDraw.Draw(marked).text((size, size), SIMULATED, INK, font, anchor="lm")
    info = PngImagePlugin.PngInfo()
    info.add_text("Warning", SIMULATED)
    return encode_png(marked, pnginfo=info, dpi=picture.info.get("dpi"))


def picture_file(picture: Pixels | bytes, simulated: bool) -> bytes:
    """Return pixels or a PNG's bytes as a PNG, under a banner if the study is simulated."""
    png = picture if isinstance(picture, bytes) else encode_png(Image.fromarray(picture))
    return mark_simulated(png) if simulated else png


def write_picture(path: Path, picture: Pixels | bytes, simulated: bool) -> None:
    """Write the file that `picture_file` returns."""
    write_bytes(path, picture_file(picture, simulated))
