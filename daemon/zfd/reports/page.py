"""A report as one HTML file, with its figures also saved beside it."""

import base64
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000", "#999999"]
"""Okabe and Ito's set for colour-blind readers, less its yellow."""
MOST_ROWS = 200
UNITS = {
    "deg_cm": "°/cm", "deg_px": "°/px", "deg": "°", "cm_s": "cm/s", "px_s": "px/s", "cm2": "cm²",
    "px2": "px²", "cm": "cm", "px": "px", "s_min": "s/min", "s": "s",
}  # fmt: skip

matplotlib.rcParams.update(
    {
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "svg.fonttype": "none",  # text stays editable
        "text.parse_math": False,  # a name may hold a dollar sign
    }
)


class Table(NamedTuple):
    """Cells may be text, numbers or None."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


class Section(NamedTuple):
    """A heading, a paragraph, and what it shows. `figures` maps a file's stem to its figure."""

    title: str
    text: str = ""
    figures: dict[str, Figure] | None = None
    table: Table | None = None
    warnings: Sequence[str] = ()


def new_figure(width_in: float = 6.0, height_in: float = 3.6) -> Figure:
    """Return an empty figure, which needs no display."""
    return Figure((width_in, height_in), layout="constrained")


def axis_label(column: str) -> str:
    """Return a column's name as words and a unit: time_s_top is "Time, top (s)"."""
    if not (found := re.search(rf"_({'|'.join(UNITS)})(?:_|$)", column)):
        return (column[:1].upper() + column[1:]).replace("_", " ")
    place = column[found.end() :]
    return f"{axis_label(column[: found.start()])}{', ' * bool(place)}{place} ({UNITS[found[1]]})"


def file_stem(name: str) -> str:
    """Return a user's text as part of a file's name."""
    return re.sub(r"[^\w+-]+", "_", name).strip("_")[:80] or "_"


def write_report(folder: Path, title: str, sections: list[Section]) -> Path:
    """Write report.html, and each figure as SVG and PNG in figures/."""
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    pictures = {}
    for section in sections:
        for stem, figure in (section.figures or {}).items():
            path = folder / "figures" / f"{file_stem(stem)}.png"
            figure.savefig(path, dpi=150, pil_kwargs={"compress_level": 3})
            figure.set_layout_engine("none")  # it is laid out now
            figure.savefig(path.with_suffix(".svg"), dpi=150)
            pictures[stem] = base64.b64encode(path.read_bytes()).decode()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("zfd.reports", "."), autoescape=True
    )
    environment.filters["cell"] = _cell
    page = environment.get_template("page.html").render(
        title=title, sections=sections, pictures=pictures, most_rows=MOST_ROWS
    )
    (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")
    return folder / "report.html"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)
