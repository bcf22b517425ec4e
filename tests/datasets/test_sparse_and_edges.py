import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file

from ssl_classic.datasets import FileError, ReadingWarning, read_edge_list, read_sparse

nan = np.nan


@pytest.fixture
def save(tmp_path):
    def save(text, name="data.txt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def test_zero_is_unlabeled_in_svmlight_and_a_class_in_libsvm(save):
    path = save("# made up\n+1 qid:2 cost:3 1:0.5 3:2 # first\n\n-1 2:1\n0 3:4\n")
    data = read_sparse(path, "svmlight")
    assert_array_equal(data.X.toarray(), [[0.5, 0, 2], [0, 1, 0], [0, 0, 4]])
    assert_array_equal(data.y, [1, -1, nan])
    assert_array_equal(read_sparse(path, "libsvm").y, [1, -1, 0])
    with pytest.warns(ReadingWarning, match="0 is read as unlabeled"):
        assert_array_equal(read_sparse(path).y, [1, -1, nan])


def test_oll_with_unsorted_indices_and_a_wider_pool(save):
    data = read_sparse(save("1 2:1 0:3\n-1 1:1\n"), "oll", pool=save("1 3:5\n1:2\n1\n", "pool"))
    expected = [[3, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 5], [0, 2, 0, 0], [0, 0, 0, 0]]
    assert_array_equal(data.X.toarray(), expected)
    assert_array_equal(data.y, [1, -1, nan, nan, nan])


@pytest.mark.parametrize("zero_based", [True, False])
def test_reads_what_scikit_learn_writes(tmp_path, zero_based):
    X, y = np.random.default_rng(0).poisson(1, (20, 6)), np.arange(20) % 3
    dump_svmlight_file(X, y, str(tmp_path / "a"), zero_based=zero_based)
    data = read_sparse(tmp_path / "a", "libsvm")
    assert_array_equal(data.X.toarray(), X)
    assert_array_equal(data.y, y)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 2:x", "not index:value"),
        ("1 2:1 2:3", "twice"),
        ("1 2:nan", "finite"),
        ("1 99999999999:1", "index from 0"),
        ("0.5 1:1", "whole number"),
        ("0 1:1", "--format"),
    ],
)
def test_sparse_errors_name_the_line(save, line, cause):
    with pytest.raises(FileError, match=f"line 2: .*{cause}"):
        read_sparse(save(f"1 1:1\n{line}\n"))


@pytest.mark.filterwarnings("ignore::ssl_classic.datasets.ReadingWarning")
@pytest.mark.parametrize(
    ("edges", "labels"),
    [
        ("# a path\na b\nb a\nb  c 2.5\nc c\n", "c y\na x\nd x\n"),
        ("from,to,weight\na,b,1\nb,c,2.5\n", "node;class\nc;y\na;x\nd;x\nb;\n"),
        ("a\tb\t1\nb\tc\t2.5\n", "c\ty\na\tx\nd\tx\n"),
    ],
)
def test_edge_list(save, edges, labels):
    data = read_edge_list(save(edges), save(labels, "labels.txt"))
    assert data.rows["node"].tolist() == ["c", "a", "d", "b"]
    assert data.y[:3].tolist() == ["y", "x", "x"]
    assert np.isnan(data.y[3])
    expected = [[0, 0, 0, 2.5], [0, 0, 0, 1], [0, 0, 0, 0], [2.5, 1, 0, 0]]
    assert_array_equal(data.X.toarray(), expected)


@pytest.mark.parametrize(
    ("edges", "labels", "message"),
    [
        ("a b\nb c -1\n", "a x\n", "line 2: a weight"),
        ("a b\nb c\nd\n", "a x\n", "line 3: an edge needs two"),
        ("a b\nb c\n", "a x\na y\n", "line 2: this node already"),
        ("a b\nb c\n", "1 x\n2 x\n", "none of these nodes"),
    ],
)
def test_edge_errors_name_the_line(save, edges, labels, message):
    with pytest.raises(FileError, match=message):
        read_edge_list(save(edges), save(labels, "labels.txt"))
