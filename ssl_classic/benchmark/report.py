"""Format a report as plain text, CSV, Markdown, LaTeX or one HTML file, with names escaped."""

import base64
import html
import io
import re
import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from .. import plots
from ..datasets.files.disk import FilePath, as_plain_text, replacing
from ..parameters import check_choice
from .cell import TEXTS
from .estimators import BASELINE
from .statistics import rank_tests
from .tables import Best, Report, View, build_report

FORMATS = {".txt": "text", ".csv": "csv", ".md": "markdown", ".tex": "latex", ".html": "html"}
PICTURES = (".png", ".svg", ".pdf")

#: pdfLaTeX knows these only as formulas, and they are common in the names of tuned methods.
LATEX_SYMBOLS = "±≤≥≠≈∞αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
LATEX_NAMES = """pm leq geq neq approx infty alpha beta gamma delta varepsilon zeta eta theta iota
kappa lambda mu nu xi pi rho sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi
Sigma Upsilon Phi Psi Omega"""
LATEX_SIGNS = {
    **{sign: rf"\{sign}" for sign in "&%$#_{}"},
    **{sign: rf"$\{name}$" for sign, name in zip(LATEX_SYMBOLS, LATEX_NAMES.split(), strict=True)},
    **{sign: f"{{{sign}}}" for sign in "[*"},  # after the \\ that ends a row, they are its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\N{MINUS SIGN}": "$-$",
    "†": r"$^\dagger$",
}
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><style>
body {{ font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 64rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }}
h2 {{ font-size: 1.15rem; margin: 2rem 0 .3rem }} p {{ margin: .4rem 0 }} div {{ overflow-x: auto }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ padding: .3rem .7rem; text-align: left; border-bottom: 1px solid #ddd }}
.figures :is(th, td) + * {{ text-align: right; white-space: nowrap }} img {{ max-width: 100% }}
.share {{ white-space: nowrap }}
meter {{ width: 5rem; margin-right: .5rem; filter: hue-rotate(95deg) }}
</style></head><body><h1>{title}</h1>
{body}
</body></html>
"""


def format_report(
    results: pd.DataFrame,
    format: str = "text",
    *,
    book: bool = False,
    paper: bool = False,
    kind: str | None = None,
    metric: str = "error",
    baseline: str = BASELINE,
    caption: str | None = None,
    label: str | None = None,
) -> str:
    """Return the report of a comparison, a learning curve or an assumption map.

    ``format`` is "text", "csv" (the results themselves), "markdown", "latex" or "html". LaTeX needs
    ``booktabs``, with ``paper`` also ``graphicx``, and a preamble for names in other alphabets.
    ``book`` gives the book's table. ``paper`` gives one table of methods by data sets, with the
    :func:`rank_tests`. ``kind``, ``metric`` and ``baseline`` are as in :func:`summarize`.
    ``caption`` and ``label`` are the first table's title, as plain text, and its LaTeX label.
    """
    check_choice("format", format, FORMATS.values())
    check_label(label)
    if format == "csv":
        return results.map(as_plain_text).to_csv(index=False, lineterminator="\n")
    report = build_report(results, View(kind or "transductive", metric, baseline), book, paper)
    if caption is not None:
        (title, first), *others = report.tables.items()
        report = Report(dict([(caption, first), *others]), [f"{title}.", *report.notes])
    if format == "html":
        return _html(report, _figure(results, {"paper": paper, "kind": kind, "metric": metric}))
    if format == "latex":
        return _latex(report, label, paper)
    return (_text if format == "text" else _markdown)(report)


def write_report(results: pd.DataFrame, path: FilePath, **options: Any) -> None:
    """Write .txt, .csv, .md, .tex or .html, or the plots alone as .png, .svg or .pdf.

    ``options`` are those of :func:`format_report`. With ``paper`` and several data sets, the
    plot is the critical-difference diagram.
    """
    suffix = report_suffix(path)
    with replacing(path) as draft:
        if suffix in PICTURES:
            _figure(results, options).savefig(draft, dpi=150)
        else:
            draft.write_text(format_report(results, FORMATS[suffix], **options), encoding="utf-8")


def read_results(path: FilePath) -> pd.DataFrame:
    """Read the CSV of :func:`write_report`. Names such as "None" or "=x" come back whole."""
    texts = ["dataset", "method", *TEXTS]
    missing = {column: [""] for column in pd.read_csv(path, nrows=0) if column not in texts}
    types = dict.fromkeys(texts, str)
    results = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=missing)
    return results.replace(r"^'(?=\s*[-=+@])", "", regex=True)


def report_suffix(path: FilePath) -> str:
    """Return the suffix of a path, if it names a kind of report."""
    suffix = Path(path).suffix.lower()
    check_choice(f"{path}: the suffix of a report", suffix, [*FORMATS, *PICTURES])
    return suffix


def check_label(label: str | None) -> None:
    """Refuse a label that LaTeX would not take as a plain name."""
    if label is not None and not re.fullmatch(r"[-\w:./]+", label):
        raise ValueError(f"label must be like tab:results, got {label!r}.")


def _figure(results: pd.DataFrame, options: dict[str, Any]) -> Any:
    shown = {name: options[name] for name in ("kind", "metric") if options.get(name)}
    if options.get("paper") and results["dataset"].nunique() > 1:  # no baseline affects the ranks
        return plots.plot_results(rank_tests(results, baseline=results["method"].iloc[0], **shown))
    return plots.plot_results(results, **shown)


def _rows(table: pd.DataFrame, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """Return the escaped cells, padded to their columns' widths."""

    def text(cell: str) -> str:
        return (bold if isinstance(cell, Best) else "%s") % escape(" ".join(cell.split()))

    rows = [list(map(text, row)) for row in [table.columns, *table.to_numpy()]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows]


def _text(report: Report) -> str:
    blocks = []
    for title, table in report.tables.items():
        lines = ("  ".join(row).rstrip() for row in _rows(table, str, "[%s]"))
        blocks.append("\n".join([title, "", *lines]))
    return "\n\n".join([*blocks, *(textwrap.fill(note, 100) for note in report.notes)]) + "\n"


def _markdown(report: Report) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(text.split()))

    blocks = []
    for title, table in report.tables.items():
        head, *body = _rows(table, escape, "**%s**")
        rule = ["-" * len(head[0]), *("-" * max(1, len(name) - 1) + ":" for name in head[1:])]
        lines = (f"| {' | '.join(row)} |" for row in [head, rule, *body])
        blocks.append("\n".join([f"### {escape(title)}", "", *lines]))
    return "\n\n".join([*blocks, *map(escape, report.notes)]) + "\n"


def _latex(report: Report, label: str | None, paper: bool) -> str:
    def escape(text: str) -> str:
        signs = " ".join(text.split()).translate(str.maketrans(LATEX_SIGNS))
        return re.sub(r"^-(?=\d)", "$-$", signs)

    # A table wider than the text shrinks to it in a paper, and otherwise stays centred on it.
    shrink = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
    blocks = [rf"% Needs \usepackage{{booktabs{',graphicx' * paper}}}"]
    notes = list(map(escape, report.notes))
    for title, table in report.tables.items():
        head, *body = (" & ".join(row) + r" \\" for row in _rows(table, escape, r"\textbf{%s}"))
        mark = rf"\label{{{label}}}" if label and len(blocks) == 1 else ""
        lines = [
            r"\begin{table}[htbp]\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{escape(title)}}}{mark}\smallskip",
            shrink if paper else r"\makebox[\linewidth]{%",
            rf"\begin{{tabular}}{{l{'r' * (table.shape[1] - 1)}}}",
            *[r"\toprule", head, r"\midrule", *body, r"\bottomrule"],
            r"\end{tabular}}",
            *([r"\par\smallskip\raggedright", *notes] if paper else []),
            r"\end{table}",
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks if paper else blocks + notes) + "\n"


def _html(report: Report, figure: Any) -> str:
    picture = io.BytesIO()
    figure.savefig(picture, format="svg", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
    parts = [f'<img alt="Plots of the results in the tables below" src="{source}">']
    for title, table in report.tables.items():
        rows = html_table(*_rows(table, html.escape, "<b>%s</b>"))
        parts.append(f'<h2>{html.escape(title)}</h2>\n<div class="figures">{rows}</div>')
    parts += [f"<p>{html.escape(note)}</p>" for note in report.notes]
    return PAGE.format(title="Did the unlabeled data help?", body="\n".join(parts))


def html_table(head: Iterable[str], *body: Iterable[str]) -> str:
    """Return a table of cells that are HTML already."""
    rows = ["".join(f"<th>{name}</th>" for name in head)]
    rows += ["".join(f'<td dir="auto">{cell}</td>' for cell in row) for row in body]
    return "<table><tr>{}</tr></table>".format("</tr>\n<tr>".join(rows))
