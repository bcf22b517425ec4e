"""Set a report as plain text, CSV, Markdown, LaTeX or one HTML file. Names stay text in each."""

import base64
import html
import io
import re
import textwrap
from pathlib import Path
from typing import Any

import pandas as pd

from .. import plots
from ..datasets.files import FilePath
from ..datasets.writing import replacing
from ..parameters import check_choice
from .tables import Report, build_report

FORMATS = {".txt": "text", ".csv": "csv", ".md": "markdown", ".tex": "latex", ".html": "html"}
PICTURES = (".png", ".svg", ".pdf")

LATEX_SIGNS = {sign: rf"\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after the \\ that ends a row, these two would be its options
    "*": "{*}",
}
#: pdfLaTeX knows these only as formulas, and they are common in the names of tuned methods.
LATEX_SYMBOLS = dict(
    zip(
        "±≤≥≠≈∞αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        """pm leq geq neq approx infty alpha beta gamma delta varepsilon zeta eta theta iota kappa
        lambda mu nu xi pi rho sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi
        Pi Sigma Upsilon Phi Psi Omega""".split(),  # noqa: SIM905
        strict=True,
    )
)
LATEX_SIGNS |= {sign: rf"$\{name}$" for sign, name in LATEX_SYMBOLS.items()}
LATEX_SIGNS["\N{MINUS SIGN}"] = "$-$"
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 64rem;
       margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { font-size: 1.15rem; margin-top: 2rem }
div { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .7rem; text-align: right; white-space: nowrap;
         border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left }
img { max-width: 100%; margin-top: 1.5rem }
"""


def format_report(results: pd.DataFrame, format: str = "text", *, book: bool = False) -> str:
    """Return the report of a comparison, a learning curve or an assumption map.

    Parameters
    ----------
    results : DataFrame
    format : {"text", "csv", "markdown", "latex", "html"}
        CSV holds the results themselves, a row for each fit. LaTeX needs ``booktabs``, and for
        names in other alphabets a preamble that sets them up.
    book : bool, default=False
        Lay the errors out as the book's table, with the published figures.
    """
    check_choice("format", format, FORMATS.values())
    if format == "csv":
        return results.map(_spreadsheet_text).to_csv(index=False, lineterminator="\n")
    report = build_report(results, book)
    if format == "html":
        return _html(report, results)
    return {"text": _text, "markdown": _markdown, "latex": _latex}[format](report)


def write_report(results: pd.DataFrame, path: FilePath, *, book: bool = False) -> None:
    """Write .txt, .csv, .md, .tex or .html, or the plots alone as .png, .svg or .pdf."""
    suffix = report_suffix(path)
    with replacing(path) as draft:
        if suffix in PICTURES:
            plots.plot_results(results).savefig(draft, dpi=150)
        else:
            draft.write_text(format_report(results, FORMATS[suffix], book=book), encoding="utf-8")


def report_suffix(path: FilePath) -> str:
    """Return the suffix of a path, if it names a kind of report."""
    suffix = Path(path).suffix.lower()
    check_choice(f"{path}: the suffix of a report", suffix, [*FORMATS, *PICTURES])
    return suffix


def _spreadsheet_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[-=+@]", cell) else cell


def _rows(table: pd.DataFrame, escape: Any) -> list[list[str]]:
    rows = [table.columns.tolist(), *table.to_numpy().tolist()]
    return [[escape(" ".join(cell.split())) for cell in row] for row in rows]


def _aligned(rows: list[list[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [[row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows]


def _text(report: Report) -> str:
    blocks = []
    for title, table in report.tables.items():
        lines = ("  ".join(row).rstrip() for row in _aligned(_rows(table, str)))
        blocks.append("\n".join([title, "", *lines]))
    return "\n\n".join([*blocks, *(textwrap.fill(note, 100) for note in report.notes)]) + "\n"


def _markdown(report: Report) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", " ".join(text.split()))

    blocks = []
    for title, table in report.tables.items():
        head, *body = _aligned(_rows(table, escape))
        rule = ["-" * len(head[0]), *("-" * max(1, len(name) - 1) + ":" for name in head[1:])]
        lines = (f"| {' | '.join(row)} |" for row in [head, rule, *body])
        blocks.append("\n".join([f"### {escape(title)}", "", *lines]))
    return "\n\n".join([*blocks, *map(escape, report.notes)]) + "\n"


def _latex(report: Report) -> str:
    def escape(text: str) -> str:
        signs = " ".join(text.split()).translate(str.maketrans(LATEX_SIGNS))
        return re.sub(r"^-(?=\d)", "$-$", signs)

    blocks = [r"% Needs \usepackage{booktabs}"]
    for title, table in report.tables.items():
        head, *body = (" & ".join(row) + r" \\" for row in _aligned(_rows(table, escape)))
        lines = [
            r"\begin{table}[htbp]\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{escape(title)}}}\smallskip",
            r"\makebox[\linewidth]{%",  # a table wider than the text stays centred on it
            rf"\begin{{tabular}}{{l{'r' * (table.shape[1] - 1)}}}",
            *[r"\toprule", head, r"\midrule", *body, r"\bottomrule"],
            r"\end{tabular}}",
            r"\end{table}",
        ]
        blocks.append("\n".join(lines))
    return "\n\n".join([*blocks, *map(escape, report.notes)]) + "\n"


def _html(report: Report, results: pd.DataFrame) -> str:
    picture = io.BytesIO()
    plots.plot_results(results).savefig(picture, format="svg", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
    parts = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Did the unlabeled data help?</title>\n<style>{STYLE}</style>\n</head>\n<body>",
        "<h1>Did the unlabeled data help?</h1>",
        f'<img alt="Plots of the results in the tables below" src="{source}">',
    ]
    for title, table in report.tables.items():
        parts.append(f"<h2>{html.escape(title)}</h2>")
        parts.append(f"<div>{table.to_html(index=False, border=0, justify='unset')}</div>")
    parts += [f"<p>{html.escape(note)}</p>" for note in report.notes]
    return "\n".join([*parts, "</body>\n</html>\n"])
