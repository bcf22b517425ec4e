import datetime
import os
import re
import signal
import time
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest

from ssl_classic.benchmark.estimators import named_estimator
from ssl_classic.cli import files, main
from ssl_classic.datasets import ReadingWarning, read_table
from tests.text_model import write_text_model

TRUTH = ["low", "high"] * 15
FRAME = pd.DataFrame(
    {
        "id": [f"{i:04}" for i in range(30)],
        "size": np.arange(30) % 2 * 10 + np.random.default_rng(0).random(30).round(2),
        "class": TRUTH[:10] + [None] * 20,
    }
)
EM = ["-t", "class", "-m", "GaussianEM"]
BASELINE = ["-t", "class", "-m", "LabeledOnly"]


@pytest.fixture(autouse=True)
def in_a_folder_with_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("in.csv", index=False)


@pytest.mark.parametrize("method", [[], ["-m", "transductive"]])
def test_labels_confidence_source_and_estimate(capsys, method):
    assert main(["label", "in.csv", "--target", "class", "-o", "out.csv", *method]) == 0
    out = pd.read_csv("out.csv")
    assert out["class_filled"].tolist() == TRUTH
    assert out["class_source"].tolist() == ["given"] * 10 + ["inferred"] * 20
    assert out["class_confidence"].between(0.5, 1).all()
    printed = capsys.readouterr().out
    assert printed.startswith("TransductiveSVM" if method else "AutoSSL")
    assert "%. Supervised baseline: " in printed


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_every_byte_of_a_text_file_is_kept(encoding):
    text = "Größen\r\n\r\n" + FRAME.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    text = text.replace("0003;", '"0003"; ').replace(";\r\n", "\r\n", 1)
    Path("in.csv").write_bytes(text.encode(encoding))
    assert main(["label", "in.csv", *EM, "-o", "out.csv"]) == 0
    written = Path("out.csv").read_bytes()
    assert written.startswith("Größen\r\n\r\nid;".encode(encoding))
    for old, new in zip(text.split("\r\n"), written.decode(encoding).split("\r\n"), strict=True):
        assert new.startswith(old)
    out = pd.read_csv("out.csv", sep=";", decimal=",", skiprows=2, encoding=encoding)
    assert out["class_filled"].tolist() == TRUTH
    assert out["class_confidence"].dtype == float


@pytest.mark.parametrize("output", ["out.xlsx", "out.parquet", "out.tsv.gz"])
@pytest.mark.parametrize("source", ["in.csv", "in.xlsx", "in.parquet"])
def test_from_any_format_to_any_other(source, output):
    FRAME.to_excel("in.xlsx", index=False)
    FRAME.to_parquet("in.parquet")
    assert main(["label", source, *EM, "-o", output]) == 0
    if output.endswith("parquet"):
        out = pd.read_parquet(output)
    elif output.endswith("xlsx"):
        out = pd.read_excel(output, dtype=object, engine="openpyxl")
    else:
        out = pd.read_csv(output, sep="\t", dtype=str)
    assert out["id"].tolist() == FRAME["id"].tolist()
    assert out["size"].astype(float).tolist() == FRAME["size"].tolist()
    assert out["class_filled"].tolist() == TRUTH


def test_parquet_keeps_its_types_and_index():
    frame = FRAME.assign(big=pd.array([2**60 + 1, None] * 15), day=datetime.date(2024, 1, 31))
    frame.set_index("id").to_parquet("in.parquet")
    assert main(["label", "in.parquet", *EM, "-o", "out.parquet"]) == 0
    before, after = map(pyarrow.parquet.read_table, ["in.parquet", "out.parquet"])
    assert after.select(before.column_names).equals(before)


def test_a_class_never_becomes_a_formula():
    FRAME.replace({"low": "=SUM(1)", "high": "-ve"}).to_csv("in.csv", index=False)
    assert main(["label", "in.csv", *EM, "-o", "out.csv"]) == 0
    assert set(pd.read_csv("out.csv")["class_filled"]) == {"'=SUM(1)", "-ve"}
    assert main(["label", "in.csv", *EM, "-o", "out.xlsx"]) == 0
    cells = openpyxl.load_workbook("out.xlsx").active[2][2:4]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=SUM(1)", "s")] * 2


def test_sparse_text_with_hashed_indices_and_a_pool():
    Path("train.oll").write_text("+1 1:1 2000000000:1\n-1 2:1 3:1\n" * 2)
    Path("pool.oll").write_text("0 2000000000:1\n0 3:1\n")
    assert main(["label", "train.oll", "--pool", "pool.oll", "-m", "self", "-o", "out.csv"]) == 0
    out = pd.read_csv("out.csv", dtype=str)
    assert out["label_filled"].tolist() == ["+1", "-1"] * 3
    assert out["row"].iloc[-1] == "0 3:1"


def test_a_graph(capsys):
    Path("edges.txt").write_text("a b\nb c\nc d 0.1\nd e\ne f\nx y\n")
    Path("labels.txt").write_text("a left\nf right\n")
    assert main(["label", "edges.txt", "--labels", "labels.txt", "-o", "out.csv"]) == 0
    filled = pd.read_csv("out.csv", index_col="node")["label_filled"]
    assert filled[list("bcde")].tolist() == ["left", "left", "right", "right"]
    printed = capsys.readouterr().out
    assert "No label reached 2 rows" in printed
    assert "too few labels" in printed


@pytest.mark.parametrize("output", ["in.csv", "./in.csv", "link.csv"])
def test_the_input_is_never_overwritten(capsys, output):
    os.link("in.csv", "link.csv")
    before = Path("in.csv").read_bytes()
    assert main(["label", "in.csv", *EM, "-o", output]) == 1
    assert "this is an input" in capsys.readouterr().err
    assert Path("in.csv").read_bytes() == before


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_leaves_the_old_output_and_nothing_else(capsys, monkeypatch, output):
    def write_half(path, contents):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    Path(output).write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert main(["label", "in.csv", *BASELINE, "-o", output]) == 1
    assert capsys.readouterr().err == f"ssl-classic: error: {output}: No space left on device.\n"
    assert Path(output).read_text() == "old"
    assert sorted(os.listdir()) == ["in.csv", output]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "absent.csv: No such file"),
        (["in.csv", "-t", "kind"], "in.csv, line 1: no column 'kind'"),
        (["in.csv", "-t", "id"], "in.csv, column 'id': every row has a label"),
        (
            ["in.csv", *EM, "--unlabeled", "low"],
            "'high' has one. `ssl-classic suggest` picks more rows to label. "
            "To find more like it without them, give -m Posi",
        ),
        (["in.csv", *EM, "--metric", "accuracy"], "--metric is for AutoSSL"),
        (["in.csv", "--format", "oll", "--sheet", "1"], "--sheet does not apply"),
    ],
)
def test_an_error_is_one_line(capsys, arguments, cause):
    assert main(["label", *arguments, "-o", "out.csv"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not Path("out.csv").exists()


def test_labeling_the_output_again_does_not_learn_from_its_answers():
    assert main(["label", "in.csv", *EM, "-o", "out.csv"]) == 0
    with pytest.warns(ReadingWarning, match="earlier answers"):
        assert read_table("out.csv", "class").X.columns.tolist() == ["id", "size"]


def test_numbers_of_a_text_file_are_numbers_in_a_workbook():
    assert main(["label", "in.csv", *EM, "-o", "out.xlsx"]) == 0
    page = openpyxl.load_workbook("out.xlsx").active
    assert [page["A2"].value, page["B2"].value] == ["0000", FRAME["size"][0]]


def test_a_suffix_of_another_format_is_refused(capsys):
    assert main(["label", "in.csv", *EM, "-o", "out.json"]) == 1
    assert "CSV, TSV" in capsys.readouterr().err
    assert not Path("out.json").exists()


def test_naive_bayes_counts_the_words_of_a_text_column(tmp_path):
    rng, topic = np.random.default_rng(0), np.arange(200) % 2
    texts = [" ".join(f"word{w}" for w in rng.integers(150, size=12) + 120 * t) for t in topic]
    given = np.where(np.arange(200) < 6, np.array(["art", "sport"])[topic], "")
    table = pd.DataFrame({"text": texts, "stars": rng.integers(5, size=200), "topic": given})
    table.to_csv(tmp_path / "in.csv", index=False)
    data = read_table(tmp_path / "in.csv", "topic")
    model = named_estimator("multinomial", data).fit(data.X, data.y)
    assert model[-1].n_features_in_ == len(set(" ".join(texts).split())) + 1
    assert np.mean((model[-1].transduction_ == "sport") == topic) > 0.98


def test_it_says_how_it_read_the_columns_and_names_all_that_it_left_out(capsys):
    wide = pd.DataFrame(np.random.default_rng(0).random((30, 40))).add_prefix("x")
    same = pd.DataFrame(1, range(30), [f"same{i}" for i in range(12)])
    pd.concat([FRAME, wide, same], axis=1).assign(void="").to_csv("in.csv", index=False)
    assert main(["label", "in.csv", *BASELINE, "--ignore", "x0", "-o", "out.csv"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert "  number (40): 'size', 'x1', 'x2', 'x3', 'x4', 'x5', ..., 'x39'" in lines
    left_out = "".join(line for line in lines if "left out" in line)
    assert all(repr(name) in left_out for name in ["id", "x0", "void", *same])
    assert any(line.startswith("The 95% interval") for line in lines)


def test_the_report_finds_a_wrong_label_and_keeps_text_as_text():
    frame = FRAME.assign(**{"<b>": "<script>x</script>", "class": TRUTH[:20] + [None] * 10})
    frame.loc[6, "class"] = "high"
    frame.replace("low", "<i>low").to_csv("in.csv", index=False)
    assert main(["label", "in.csv", *BASELINE, "-o", "out.csv", "--report", "page.html"]) == 0
    page = Path("page.html").read_text()
    assert not re.search("<(b|i|script)>", page)
    first_doubt = re.findall("<td[^>]*>([^<]*)", page.split("look wrong")[1])[:3]
    assert first_doubt == ["8", "high", "&lt;i&gt;low"]


def test_a_workbook_keeps_every_value():
    cells = [
        1.5e300,
        0.5,
        "#N/A",
        datetime.datetime(2020, 2, 29, 8),
        " it's",
        "'q",
        True,
        "<r>x</r>",
    ]
    book = openpyxl.Workbook()
    book.active.append(["size", "class", *"abcdefgh"])
    for size, label in zip(FRAME["size"], FRAME["class"].fillna("#REF!"), strict=True):
        book.active.append([size, label, *cells])
    book.save("in.xlsx")
    assert main(["label", "in.xlsx", *BASELINE, "-o", "out.xlsx"]) == 0
    last = [cell.value for cell in openpyxl.load_workbook("out.xlsx", data_only=True).active[31]]
    assert last[1:-2] == ["#REF!", *cells, "high"]


def test_what_a_workbook_cannot_hold_becomes_text():
    FRAME.assign(a=0.1 + 0.2, b=datetime.date(1776, 7, 4), c=2**62, d=np.inf).to_parquet("in.pq")
    assert main(["label", "in.pq", *BASELINE, "-o", "out.xlsx"]) == 0
    cells = [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[2][3:7]]
    assert cells == [0.1 + 0.2, "1776-07-04", str(2**62), "inf"]


def test_rows_without_features_keep_their_place():
    frame = FRAME.copy()
    frame.loc[20, "size"] = frame.loc[25] = None
    frame.to_csv("in.csv", index=False)
    assert main(["label", "in.csv", *BASELINE, "--ignore", "id", "-o", "out.parquet"]) == 0
    out = pd.read_parquet("out.parquet")
    assert out["id"].tolist() == frame["id"].fillna("").tolist()
    assert np.flatnonzero(out["class_filled"].isna()).tolist() == [25]


@pytest.mark.filterwarnings("ignore::ssl_classic.datasets.ReadingWarning")
@pytest.mark.parametrize(("separator", "tail"), [(",", ",,"), (" ", " "), (" ", "")])
def test_new_cells_line_up_after_ragged_ends(separator, tail):
    lines = FRAME.to_csv(index=False, sep=separator).splitlines()
    lines[3::4] = [line.rstrip(separator) + tail for line in lines[3::4]]
    Path("in.txt").write_text("\n".join(lines))
    assert main(["label", "in.txt", *BASELINE, "-o", "out.txt"]) == 0
    assert read_table("out.txt", "class").rows["class_filled"].tolist() == TRUTH


@pytest.mark.filterwarnings("ignore::ssl_classic.datasets.ReadingWarning")
@pytest.mark.parametrize("header", ["size,y,y_filled,y_confidence,y_source\n", ""])
def test_a_file_from_the_first_release_goes_through_again(header):
    rows = "".join(f"{i}.5,{c},{c},1.0,given\n" for i, c in enumerate("aabb"))
    Path("in.csv").write_text(f"{header}{rows}0.7,,a,0.91,inferred\n")
    assert read_table("in.csv").X.shape == (5, 1)
    assert main(["label", "in.csv", "-m", "LabeledOnly", "-o", "out.csv"]) == 0
    assert Path("out.csv").read_text().splitlines()[-1].startswith("0.7,,a,0.91,inferred,a,")


def test_termination_leaves_no_draft(monkeypatch):
    def terminated(path, contents):
        path.write_text("half")
        signal.raise_signal(signal.SIGTERM)

    before = signal.getsignal(signal.SIGTERM)
    monkeypatch.setattr(Path, "write_bytes", terminated)
    with pytest.raises(SystemExit, match="143"):
        main(["label", "in.csv", *BASELINE, "-o", "out.xlsx"])
    assert (os.listdir(), signal.getsignal(signal.SIGTERM)) == (["in.csv"], before)


@pytest.mark.parametrize("quiet", [False, True])
def test_a_long_run_shows_its_step(capsys, monkeypatch, quiet):
    monkeypatch.setattr(files, "PATIENCE", 0.05)
    with files.progress("reading", quiet) as tell:
        tell("fitting")
        time.sleep(0.4)
    assert ("fitting [00:00]" in capsys.readouterr().err) != quiet


def test_the_confidence_on_a_graph_is_near_the_share_that_is_right():
    G = nx.planted_partition_graph(4, 100, 0.08, 0.012, seed=0)
    nx.write_edgelist(G, "edges.txt", data=False)
    Path("known.txt").write_text("".join(f"{node} {node // 100}\n" for node in range(0, 400, 5)))
    assert main(["label", "edges.txt", "--labels", "known.txt", "-o", "out.csv"]) == 0
    out = pd.read_csv("out.csv").query("label_source == 'inferred'")
    share_right = np.mean(out["label_filled"] == out["node"] // 100)
    assert out["label_confidence"].mean() == pytest.approx(share_right, abs=0.1)


def test_a_class_that_got_no_row_is_named_with_the_option_that_helps(capsys):
    x = np.random.default_rng(0).normal(size=120)
    given = np.where(np.arange(120) < 60, "common", "")
    given[np.argsort(x[:60])[[44, 48, 52]]] = "rare"
    pd.DataFrame({"x": x, "y": given}).to_csv("in.csv", index=False)
    assert main(["label", "in.csv", "-t", "y", "-o", "out.csv"]) == 0
    assert re.search("No row was filled in as 'rare'.*--metric", capsys.readouterr().out)
    assert main(["label", "in.csv", "-t", "y", "-o", "out.csv", "--metric=balanced_accuracy"]) == 0
    assert "Estimated balanced accuracy" in capsys.readouterr().out
    assert "rare" in set(pd.read_csv("out.csv")["y_filled"][60:])


def test_a_text_model_is_mentioned_and_used(capsys, tmp_path):
    write_text_model(tmp_path)
    texts = [f"{'money back' if i % 2 else 'lost card'} for order {i}" for i in range(30)]
    FRAME[["class"]].assign(text=texts).to_csv("in.csv", index=False)
    command = ["label", "in.csv", "-t", "class", "-o", "out.csv"]
    assert main([*command, "--report", "page.html"]) == 0
    assert "--text-model" in capsys.readouterr().out
    assert "Which assumption won" in Path("page.html").read_text()
    without = pd.read_csv("out.csv")["class_confidence"]
    assert main([*command, "--text-model", str(tmp_path)]) == 0
    assert "--text-model" not in capsys.readouterr().out
    assert not pd.read_csv("out.csv")["class_confidence"].equals(without)


def test_only_positive_labels(capsys):
    x = np.random.default_rng(0).normal(size=150) + 8 * (np.arange(150) < 60)
    pd.DataFrame({"x": x, "y": ["spam"] * 25 + [None] * 125}).to_csv("in.csv", index=False)
    assert main(["label", "in.csv", "-t", "y", "-m", "positive", "-o", "out.csv"]) == 0
    right = pd.read_csv("out.csv")["y_filled"] == ["spam"] * 60 + ["not spam"] * 90
    assert right.mean() > 0.95
    assert "of the unlabeled rows are positive" in capsys.readouterr().out
