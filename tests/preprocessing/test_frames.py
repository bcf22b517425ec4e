import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context

from ssl_classic.model_selection import FrameEncoder

N = 60
RNG = np.random.default_rng(0)
COLUMNS = {
    "row": ("identifier", np.arange(N)),
    "user_id": ("identifier", 1000 * np.arange(N)),
    "key": ("identifier", [f"k{i}" for i in range(N)]),
    "year": ("number", 1960 + np.arange(N)),
    "price": ("number", 997 * RNG.permutation(N)),
    "gaps": ("number", [np.inf, None, *RNG.normal(size=N - 2)]),
    "nullable": ("number", pd.array([None, *np.arange(N - 1) % 4], dtype="Int64")),
    "as text": ("number", [" ?", *map(str, np.arange(N - 1) % 7)]),
    "flag": ("number", np.arange(N) % 2 == 0),
    "wait": ("number", pd.to_timedelta(np.arange(N) % 5, unit="h")),
    "same": ("constant", ["x"] * N),
    "empty": ("constant", [None] * N),
    "job": ("category", ["cook", "pilot", None] * (N // 3)),
    "code": ("category", pd.Categorical(np.arange(N) % 3)),
    "day": ("date", pd.date_range("2020-01-01", periods=N, tz="UTC")),
    "written": ("date", [None, *pd.date_range("2020-01-01", periods=N - 1).astype(str)]),
    "note": ("text", [f"the parcel number{i} came late" for i in range(N)]),
}
FRAME = pd.DataFrame({name: values for name, (_, values) in COLUMNS.items()})


def test_every_kind_is_recognised_and_becomes_finite_numbers():
    encoder = FrameEncoder()
    X = encoder.fit_transform(FRAME)
    assert encoder.kinds_ == {name: kind for name, (kind, _) in COLUMNS.items()}
    assert np.isfinite(X).all()
    assert X.shape[1] == len(encoder.get_feature_names_out()) == len(encoder.source_columns_)
    assert_array_equal(encoder.transform(FRAME.iloc[:1]), X[:1])


def test_new_gaps_and_unseen_categories():
    encoder = FrameEncoder().fit(pd.DataFrame({"age": [1, 2, 9], "job": ["a", "b", "a"]}))
    new = pd.DataFrame({"age": [None], "job": ["c"]})
    assert encoder.transform(new).tolist() == [[2, 0, 0]]
    with pytest.raises(ValueError, match="feature names"):
        encoder.transform(new[["job", "age"]])


def test_a_counter_is_kept_if_there_is_nothing_else():
    assert_array_equal(FrameEncoder().fit_transform(FRAME[["row"]]), FRAME[["row"]])


def test_polars_frames_and_pandas_output():
    frame = FRAME[["price", "job", "day", "note"]]
    X = FrameEncoder().fit_transform(frame)
    assert_array_equal(FrameEncoder().fit_transform(pl.from_pandas(frame)), X)
    with config_context(transform_output="pandas"):
        table = FrameEncoder().fit_transform(frame.set_axis(frame.index + 7))
    assert_array_equal(table, X)
    assert (table.index[0], table.columns[0]) == (7, "price")


def test_text_can_be_left_to_another_encoder():
    encoder = FrameEncoder(text_components=0)
    assert encoder.fit_transform(FRAME[["note"]]).shape == (N, 0)
    assert encoder.kinds_ == {"note": "text"}


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        (["Oslo", "Rome", "OSLO", " rome"], [0, 1, 0, 1]),
        (["M"] * 9 + ["m", "F"], [1] * 10 + [0]),
        (["AA", "Aa", "aa"], [0, 1, 2]),
    ],
)
def test_letter_case_parts_only_short_codes_that_use_it(cells, groups):
    X = FrameEncoder().fit_transform(pd.DataFrame({"x": cells}))
    assert_array_equal(X, np.eye(max(groups) + 1)[groups])


def test_frequent_words_among_numbers_get_indicators():
    encoder = FrameEncoder().fit(pd.DataFrame({"lead": [*map(str, range(13)), *["ND"] * 5]}))
    assert encoder.transform(pd.DataFrame({"lead": ["ND", "2"]})).tolist() == [[6, 1], [2, 0]]


def test_new_rows_are_read_in_the_notation_of_the_fit():
    fitted = pd.DataFrame({"mass": ["1,5 kg", "2,25 kg"], "day": ["31/01/1970", "01/02/1970"]})
    new = pd.DataFrame({"mass": ["1.250 kg"], "day": ["02/01/1970"]})
    assert FrameEncoder().fit(fitted).transform(new)[0, :2].tolist() == [1250, 1]


DAYS = pd.Series(pd.date_range("2020-01-01", periods=N, freq="11D"))


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize(
    "marks", ["9999-12-31", "0001-01-01", "1970-01-01", "0000-00-00", "1900-01-01 2999-12-31"]
)
def test_a_placeholder_date_is_a_missing_one(marks, rows):
    marked, blank = (DAYS.astype(str).to_frame("day") for _ in range(2))
    marked.iloc[:rows, 0], blank.iloc[:rows, 0] = np.resize(marks.split(), rows), ""
    assert_array_equal(FrameEncoder().fit_transform(marked), FrameEncoder().fit_transform(blank))
    unseen = FrameEncoder().fit(marked[rows:])
    assert_array_equal(unseen.transform(marked), unseen.transform(blank))


def test_a_long_tail_of_dates_and_later_ones_are_no_placeholders():
    days = pd.Timestamp("2020") - pd.to_timedelta(np.geomspace(1, 15_000, N).round(), "D")
    encoder, new = FrameEncoder().fit(pd.DataFrame({"day": days})), [days[-1], pd.Timestamp("2028")]
    times = encoder.transform(pd.DataFrame({"day": new}))[:, 0]
    assert times.tolist() == [(day - pd.Timestamp(0)).days for day in new]


@pytest.mark.parametrize("name", ["Date", "order_date", "date of birth", "startDate"])
@pytest.mark.parametrize("form", [float, str])
def test_serial_numbers_under_the_name_of_a_date(name, form):
    dates = DAYS.mask(DAYS.index == 3) + pd.Timedelta(hours=18)
    serial = ((dates - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)).map(form)
    expected = FrameEncoder().fit_transform(dates.to_frame(name))
    assert_array_equal(FrameEncoder().fit_transform(serial.to_frame(name)), expected)
    others = {"candidate": serial, "sales to date": serial, "date": DAYS.dt.year}
    assert set(FrameEncoder().fit(pd.DataFrame(others)).kinds_.values()) == {"number"}


def test_plain_numbers_keep_their_places_and_may_come_as_text_later():
    frame = pd.DataFrame({"a": [0.5, 1, 4], "job": list("pqp"), "b": [1, 1, 2], "c": [1, None, 3]})
    encoder = FrameEncoder().fit(frame)
    names = ["a", "job=p", "job=q", "b", "c", "c is missing"]
    assert encoder.get_feature_names_out().tolist() == names
    assert encoder.source_columns_.tolist() == [0, 1, 1, 2, 3, 3]
    with pytest.warns(UserWarning, match="'many' is not a number"):
        new = encoder.transform(pd.DataFrame([["many", "q", "7", 5]], columns=frame.columns))
    assert new.tolist() == [[1, 0, 1, 7, 5, 0]]
