"""The commands and their options."""

import argparse

DATA_HELP = """a file; digits (the default), iris, wine or breast_cancer; generative, low_density,
cluster or manifold; or the book's g241c, g241d, Digit1, USPS, COIL, COIL2, BCI, Text or SecStr"""


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of ``ssl-classic``."""
    summary = "Classical semi-supervised learning."
    parser = argparse.ArgumentParser(prog="ssl-classic", description=summary)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")

    compare = command("compare", "hide most labels and compare the methods")
    add = compare.add_argument
    add("data", nargs="*", default=["digits"], metavar="FILE_OR_NAME", help=DATA_HELP)
    add("-l", "--n-labeled", type=_sizes, metavar="N,...", help="labels to show; several: a curve")
    add("-u", "--n-unlabeled", type=_sizes, metavar="N,...", help="unlabeled rows to show")
    add("--test-size", type=float, metavar="SHARE", help="the share of rows kept out as new rows")
    add = compare.add_argument_group("the report").add_argument
    add("--metric", default="error", metavar="NAME", help="balanced_accuracy, f1_macro, auc, ...")
    add("--baseline", default="LabeledOnly", metavar="NAME", help="the method to test against")
    add("--kind", choices=["transductive", "inductive"], help="test on unlabeled or on new rows")
    add("--paper", action="store_true", help="one table of methods by data sets, with rank tests")
    add("--caption", metavar="TEXT", help="the table's title")
    add("--label", metavar="NAME", help="its LaTeX label")

    knobs = command("assumption-map", "map each method's gain as assumptions break")
    knobs.add_argument("--steps", type=int, default=5, metavar="N", help="values of each knob")
    knobs.add_argument("--rows", type=int, default=500, metavar="N", help="rows of each sample")

    book = command("book-table", "set our errors beside the published ones")
    book.add_argument("data", nargs="*", metavar="NAME", help="default: the book's seven sets")
    book.add_argument("-l", "--n-labeled", type=int, choices=[10, 100], default=100)

    label = command("label", "fill in the missing labels of a file")
    add = label.add_argument
    add("-m", "--method", metavar="NAME", help="default: AutoSSL, or GraphPropagation on a graph")
    add("--metric", choices=["accuracy", "balanced_accuracy"], help="what AutoSSL aims for")
    add("--report", metavar="OUT.html", help="also write a page about the result")

    suggest = command("suggest", "mark the rows of a file that are most worth labeling")
    suggest.add_argument("-n", type=int, required=True, metavar="N", help="how many rows")

    for each in (compare, knobs, book):
        _add_run_options(each)
    for each in (label, suggest):
        add = each.add_argument
        add("file", metavar="FILE")
        add("-o", "--output", required=True, metavar="OUT", help=".csv, .tsv, .xlsx or .parquet")
        add("--text-model", metavar="NAME", help="a sentence embedding, by its hub name or folder")
    for each in (compare, knobs, book, label, suggest):
        each.add_argument("--seed", type=int, default=0, metavar="N")
        each.add_argument("-q", "--quiet", action="store_true", help="show no progress")
    for each in (compare, label, suggest):
        _add_file_options(each)
    return parser


def _add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = "default: the six; textbook:NAME is the published form"
    add("-m", "--methods", "--method", action="extend", type=_names, metavar="NAME,...", help=text)
    text = "also write .csv, .md, .tex, .html or .txt, or plots: .png, .svg, .pdf; repeatable"
    add("-o", "--output", action="append", default=[], metavar="OUT", help=text)
    add("--preprocessing", choices=["auto", "none"], default="auto", help="for all methods")
    add("--draws", type=int, metavar="N", help="draws of the labels (default: 10; the book's: 12)")
    add("-j", "--jobs", type=int, metavar="N", help="processes; -1 for one on each core")
    add("--cache", metavar="FOLDER", help="keep finished fits here, and resume from them")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")


def _add_file_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading a file").add_argument
    add("-t", "--target", metavar="COLUMN", help="name, or number from 1 (default: the last)")
    add("--unlabeled", action="append", metavar="MARK", help="a label that means none (default: ?)")
    add("--ignore", action="append", metavar="COLUMN", help="leave a column out; repeatable")
    add("--categorical", action="append", metavar="COLUMN", help="its numbers are names")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row is names")
    add("--separator", type=lambda text: text.replace(r"\t", "\t"), metavar="CHARACTER")
    add("--quote", metavar="CHARACTER", help='default: "')
    add("--escape", metavar="CHARACTER", help="default: none")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--encoding", metavar="NAME", help="default: UTF-8, UTF-16 or Windows-1252")
    add("--sheet", metavar="NAME", help="of a workbook (default: the first)")
    add("--case-sensitive", action="store_true", default=None, help="Yes and yes are two classes")
    add("--format", choices=["table", "svmlight", "libsvm", "oll"], help="default: by the suffix")
    add("--pool", metavar="FILE", help="a second file, of unlabeled rows")
    add("--labels", metavar="FILE", help="rows of node and label; makes FILE a list of edges")


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _sizes(text: str) -> list[int | float]:
    try:
        return [float(size) if "." in size else int(size) for size in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not like 50 or 10,20,50") from None
