import datetime
import os
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest

from ssl_classic.benchmark.estimators import named_estimator
from ssl_classic.cli import main
from ssl_classic.datasets import ReadingWarning, read_table

TRUTH = ["low", "high"] * 15
FRAME = pd.DataFrame(
    {
        "id": [f"{i:04}" for i in range(30)],
        "size": np.arange(30) % 2 * 10 + np.random.default_rng(0).random(30).round(2),
        "class": TRUTH[:10] + [None] * 20,
    }
)
EM = ["-t", "class", "-m", "GaussianEM"]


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


def test_a_full_disk_leaves_the_old_output_and_nothing_else(monkeypatch):
    def write_half(path, contents):
        path.write_text("half")
        raise OSError(28, "No space left on device", str(path))

    Path("out.csv").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert main(["label", "in.csv", *EM, "-o", "out.csv"]) == 1
    assert Path("out.csv").read_text() == "old"
    assert sorted(os.listdir()) == ["in.csv", "out.csv"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "absent.csv: No such file"),
        (["in.csv", "-t", "kind"], "in.csv, line 1: no column 'kind'"),
        (["in.csv", "-t", "id"], "in.csv, column 'id': every row has a label"),
        (["in.csv", *EM, "--unlabeled", "low"], "only 'high' has one"),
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
