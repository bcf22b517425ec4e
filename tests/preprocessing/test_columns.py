"""One column at a time: what it is read as, and its values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ssl_classic.preprocessing.columns import column_kinds, read_column

V = np.arange(1, 25) + 0.5
DAYS = pd.date_range("2021-01-05 14:30", periods=24, freq="9D")
SECONDS = 1230 * np.arange(1, 25)


def read(cells):
    column = read_column(pd.Series(cells))
    assert not column.strays.any()
    assert column.unclear is None or not column.unclear.any()
    return column.values


def kind(cells, name="x"):
    return column_kinds(pd.DataFrame({name: cells, "other": np.linspace(0, 1, len(cells))}))[0][0]


@pytest.mark.parametrize(
    "form",
    [
        "{} kg",
        "{}m²",
        "{} km/h",
        "{}°C",
        "{} sq ft",
        "CHF {}",
        "R${}",
        "Rs.{}",
        "{} EUR",
        "~{}",
        "{}/5",
    ],
)
@pytest.mark.parametrize("decimal", ".,")
def test_a_shared_unit_is_dropped(form, decimal):
    assert_array_equal(read([form.format(str(v).replace(".", decimal)) for v in V]), V)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1 day", "2 days", "10 Days"], [1, 2, 10]),
        (["1st", "2nd", "3rd", "14th"], [1, 2, 3, 14]),
        (["$5", "5 €", "5%", "(5)"], [5, 5, 5, -5]),
        (["5.50-", "7.25", "1,200.00-"], [-5.5, 7.25, -1200]),
        (["\N{EN DASH}5.5", "7", "\N{HYPHEN}12"], [-5.5, 7, -12]),
        (["950", "1.2K", "15K", "$3.5M", "2 bn"], [950, 1200, 15e3, 3.5e6, 2e9]),
        (["50,-", "7,25", "120,-"], [50, 7.25, 120]),
        (["#1", "#2", "#30"], [1, 2, 30]),
        (["JPY 1200", "JPY -30", "n/a"], [1200, -30, np.nan]),
        (["-5 °C", "0 °C", "12 °C"], [-5, 0, 12]),
        (["12,34,567", "1,200", "5"], [1234567, 1200, 5]),
        (["<1.5", *map(str, V[1:-1]), ">= 24.5"], V),
        (["<1.5 mg/L", *(f"{v} mg/L" for v in V[1:])], V),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    assert_array_equal(read(cells), values)


@pytest.mark.parametrize(
    "cells",
    [
        [f"c{i}" for i in range(24)],
        [f"INV-{i:03}" for i in range(24)],
        [f"Store {i}" for i in range(24)],
        [f"E{v}" for v in V],
        ["<=50K", ">50K"] * 12,
        ["<5", "5", ">5"] * 8,
        [f"{v}m" if i % 2 else str(v) for i, v in enumerate(V)],
        [f"{i}{'ABCDEK'[i % 6]}" for i in range(48)],
        [f"{v} {'kg' if i % 2 else 'lb'}" for i, v in enumerate(V)],
        [f"{i}-{i + 4}" for i in range(24)],
    ],
)
def test_codes_ranges_and_mixed_units_are_never_taken_for_their_numbers(cells):
    assert read_column(pd.Series(cells)) is None


@pytest.mark.parametrize(
    "form",
    [
        "%d-%b-%y",
        "%B %d, %Y",
        "%a, %d %b %Y",
        "%d%b%Y",
        "%d.%m.%Y",
        "%m/%d/%y",
        "%Y/%m/%d",
        "%Y-%b-%d",
    ],
)
@pytest.mark.parametrize("time", ["", " %H:%M", " %I:%M:%S %p"])
def test_dates(form, time):
    assert_array_equal(read(DAYS.strftime(form + time)), DAYS if time else DAYS.normalize())


@pytest.mark.parametrize(
    ("form", "odd"), [("${}k", "$950"), ("{}", "3/4"), ("USD {}", "EUR 3"), ("{}", "3 kg")]
)
def test_a_number_in_another_unit_is_a_stray(form, odd):
    column = read_column(pd.Series([*map(form.format, V), odd]))
    assert np.flatnonzero(column.strays).tolist() == [24]


@pytest.mark.parametrize(
    ("cell", "date"),
    [
        ("08/2027", "2027-08-01"),
        ("Aug-27", "2027-08-01"),
        ("2027Q3", "2027-07-01"),
        ("Q4 2027", "2027-10-01"),
        ("2027年8月3日", "2027-08-03"),
        ("20270803T143000Z", "2027-08-03 14:30"),
        ("03/Aug/2027:14:30:00 +0200", "2027-08-03 12:30"),
        ("August 3, 2027 at 2:30 PM EDT", "2027-08-03 14:30"),
        ("2027/08/03 2:30:00 PM GMT+1", "2027-08-03 13:30"),
    ],
)
def test_rarer_notations_of_a_date(cell, date):
    assert read([cell]) == np.datetime64(date)


@pytest.mark.parametrize("form", ["{}/{}", "{} x {}", "{}, {}"])
def test_two_measurements_in_one_cell(form):
    assert_array_equal(read([form.format(v, -v) for v in V]), np.column_stack([V, -V]))


def test_a_date_in_the_other_order_is_a_stray():
    cells = [*DAYS.strftime("%d/%m/%Y"), "01/31/2021"]
    assert np.flatnonzero(read_column(pd.Series(cells)).strays).tolist() == [24]


@pytest.mark.parametrize(
    "spell",
    [
        lambda h, m, s: f"{h}:{m:02}:{s:02}",
        lambda h, m, s: f"{h}:{m:02}:{s:02}" if h else f"{m}:{s:02}",
        lambda h, m, s: f"0 days {h:02}:{m:02}:{s:02}",
        lambda h, m, s: f"{h} hrs {m} mins {s}s",
        lambda h, m, s: f"PT{h}H{m}M{s}S",
        lambda h, m, s: f"{h or 12}:{m:02}:{s:02} AM",
    ],
)
def test_durations(spell):
    cells = [spell(t // 3600, t // 60 % 60, t % 60) for t in SECONDS]
    assert_array_equal(read(cells) / np.timedelta64(1, "s"), SECONDS)


@pytest.mark.parametrize("store", [np.array, list, lambda v: str(v.tolist()), str])
def test_vectors(store):
    matrix = np.random.default_rng(0).normal(size=(6, 30)).round(4)
    assert_allclose(read([*map(store, matrix), None]), [*matrix, np.full(30, np.nan)])


def test_ranks_are_numbers_and_counters_are_not():
    ranks = np.random.default_rng(0).permutation(50) + 1
    assert [kind(ranks), kind(np.sort(ranks)), kind(ranks, "customer_no")] == [
        "number",
        *["identifier"] * 2,
    ]


def test_names_identify_rows_and_phrases_do_not():
    rng = np.random.default_rng(0)

    def phrases(words, length, space=" "):
        return [space.join(rng.choice(words, length)) for _ in range(300)]

    names = ["".join(rng.choice(list("aeiklmnor"), 5)).title() for _ in range(400)]
    assert kind(phrases(names, 2)) == kind(phrases(names, 3)) == "identifier"
    assert kind(phrases(names[:20], 3)) == "text"
    assert kind(phrases(["товар", "пришёл", "поздно", "быстро", "цел", "брак"], 5)) == "text"
    assert kind(phrases(["配送", "遅い", "満足", "返品", "価格"], 6, "")) == "text"


@pytest.mark.parametrize(("last", "value"), [("1.234", 1234), ("1.234,5", 1234.5), ("NA", np.nan)])
def test_a_late_cell_in_a_column_with_decimal_commas(last, value):
    assert_array_equal(read(["1,5"] * 40 + [last]), [1.5] * 40 + [value])
