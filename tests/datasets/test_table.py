import csv
import json
import random
from io import StringIO

import numpy as np
import pytest

from deap_hpo.datasets import load_dataset
from deap_hpo.datasets.prediction import decode, read_examples
from deap_hpo.datasets.tables.numerals import Notation
from deap_hpo.datasets.tables.sheet import read_sheet
from deap_hpo.errors import InputError

HEADER = ["kind", "size", "place", "maker", "price"]
ROWS = [
    [
        ["crème", "=1+1", "tart, plain"][row % 3],
        "NA" if row % 10 == 0 else f"{row * 1.5}",
        ["north", "south"][row % 2],
        f"{['acme', 'zenith'][row % 2]} model x{row}",
        f"{1000 + row * 10.25}",
    ]
    for row in range(60)
]


def text(rows=(HEADER, *ROWS), delimiter=",", newline="\n"):
    buffer = StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=newline).writerows(rows)
    return buffer.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(content, target="kind", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_dataset(str(path), target=target, **options)

    return load


@pytest.fixture
def encode(tmp_path):
    def encode(content, data):
        (tmp_path / "new.csv").write_text(content, "utf-8")
        return read_examples(tmp_path / "new.csv", json.loads(json.dumps(data.preprocessing)))[0]

    return encode


def with_cell(row, column, value):
    rows = [list(cells) for cells in (HEADER, *ROWS)]
    rows[row - 1][HEADER.index(column)] = value
    return text(rows)


def test_each_kind_of_column_is_encoded(load):
    data = load(text())
    size, place, maker, _ = data.preprocessing["features"]
    assert (size["mark_gaps"], place["values"], maker["values"]) == (
        True,
        ["north", "south"],
        ["acme", "zenith"],
    )
    assert data.preprocessing["labels"] == ["=1+1", "crème", "tart, plain"]
    assert [split.x.shape for split in (data.train, data.validation, data.test)] == [
        (36, 7),
        (12, 7),
        (12, 7),
    ]
    assert np.isfinite(data.train.x).all()


def test_preprocessing_is_learnt_on_the_training_rows_alone(load):
    data = load(text())
    assert (data.train.x[:, -1].mean(), data.train.x[:, -1].std()) == pytest.approx((0, 1), abs=1e-6)
    price = data.preprocessing["features"][-1]
    held_row = round((data.test.x[0, -1] * price["deviation"] + price["mean"] - 1000) / 10.25)
    assert load(with_cell(held_row + 2, "price", "1e9")).preprocessing == data.preprocessing


@pytest.mark.parametrize(
    "content",
    [
        text(delimiter=";"),
        text(delimiter="\t"),
        text(delimiter=";").replace(".", ","),
        text(newline="\r\n").encode("utf-8-sig"),
        text(delimiter="\t").encode("utf-16"),
        "\n" + text(newline="\n\n") + ",,,,\n",
        "Bakery sales\n\n" + text(),
        "Bakery sales;;;;\nExported;Monday;;;\n" + text(delimiter=";"),
        text() + "\nSource: our till\n",
        text([HEADER, *ROWS[:30], HEADER, *ROWS[30:]]),
        text([["", *HEADER], *([number, *row] for number, row in enumerate(ROWS))]),
        text([["id", *HEADER], *([number, *row] for number, row in enumerate(ROWS))]),
        text([HEADER, *([*row[:-1], f"${float(row[-1]):,}"] for row in ROWS)]),
        with_cell(3, "place", " SOUTH "),
        with_cell(5, "kind", "CRÈME"),
        with_cell(2, "size", "#DIV/0!"),
        text() + "Total,2655,,,78142.5\n",
        text([["customer_id", *HEADER], *([number, *row] for number, row in enumerate(ROWS))]),
        text([HEADER, *([*row[:-1], f"{row[-1]} kg"] for row in ROWS)], ";").replace(".", ","),
        text([[*HEADER, ""], [*ROWS[0], "check"], *([*row, ""] for row in ROWS[1:])]),
        text([["Report", *"abcd", ""], [*HEADER, "notes"], *([*row, ""] for row in ROWS)]),
    ],
    ids=range(21),
)
def test_however_the_file_was_saved_the_data_is_the_same(load, content):
    plain, other = load(text()), load(content)
    assert other.preprocessing["labels"] == plain.preprocessing["labels"]
    assert np.array_equal(other.train.x, plain.train.x) and np.array_equal(other.train.y, plain.train.y)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (text(), {"target": "kinds"}, "Did you mean 'kind'.*'size', 'place', 'maker', 'price'"),
        (text(), {"target": None}, "--target.*'kind', 'size'"),
        (text(), {"target": "maker"}, "too few examples of each"),
        (text(), {"task": "regression"}, "regression needs numbers"),
        (text(), {"ignore": HEADER[1:]}, "no column to learn from"),
        (with_cell(7, "price", "12kg"), {}, "row 7, column 'price': '12kg' is not a number"),
        (with_cell(1, "price", "size"), {}, "two columns named 'size'"),
        (text() + "tart,1,north,acme,2,3\n", {}, "row 62 has 6 cells"),
        (
            "kind;size\n" + "a;1,234\nb;5,678\n" * 9,
            {},
            "row 2, column 'size': '1,234' may hold a decimal comma",
        ),
        (text([HEADER, *ROWS[:6]]), {}, "6 examples are too few"),
        (text() + 'tart,1,"north,acme,2\n' + "tart,1,north,acme,2\n", {}, "row 62 is not valid CSV"),
        (text([HEADER]), {}, "no rows"),
        ("", {}, "is empty"),
        (bytes(range(256)) * 9, {}, "table.csv"),
    ],
    ids=range(14),
)
def test_a_table_that_cannot_be_used_is_explained(load, content, options, message):
    with pytest.raises(InputError, match=message):
        load(content, **options)


def test_options_settle_what_is_ambiguous(load):
    content = "kind;size\n" + "a;1,234\nb;5,678\n" * 10
    means = [load(content, decimal=mark).preprocessing["features"][0]["mean"] for mark in ",."]
    assert means == pytest.approx([3.456, 3456])
    assert load(with_cell(7, "price", "lost"), missing=["lost"]).train.x.shape[1] >= 7


def cycled(values, target="y", rows=60):
    """A table whose column y cycles through the values."""
    return text([["x", target], *([row % 7 // 4, values[row % len(values)]] for row in range(rows))])


@pytest.mark.parametrize("target", "xy")
@pytest.mark.parametrize(
    "values",
    [[*range(12), "1O"], [*np.arange(15) * 1.5, "tbd"], ["1 kg"] * 9 + ["5 g"], ["9k"] * 9 + ["800"]],
)
def test_a_stray_among_few_numbers_is_refused_unless_the_column_is_text(load, values, target):
    with pytest.raises(InputError, match=f"row {len(values) + 1}, column 'y': '{values[-1]}'.*options.text"):
        load(cycled(values), target)
    read = load(cycled(values), target, text=["y"]).preprocessing
    assert values[-1] in (read["labels"] if target == "y" else read["features"][0]["values"])


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (["Yes", "No", "yes", "no"], ["No", "Yes"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["None", "1", "2"], ["1", "2", "None"]),
        (["1st", "2nd", "3rd"], ["1st", "2nd", "3rd"]),
        (["mean", "kind", "sum"], ["kind", "mean", "sum"]),
        (["None", "1.5", "2.5"], None),
    ],
)
def test_classes_are_those_a_reader_would_see(load, values, labels):
    assert load(cycled(values), "y").preprocessing["labels"] == labels


def test_brackets_mean_a_loss():
    assert [Notation().number(cell) for cell in ("(12.50)", "($1,200)", "(-1)")] == [-12.5, -1200, None]


def test_how_the_columns_were_read_is_said_once(load, capsys):
    load(text()), load(text())
    assert capsys.readouterr().err.count("Numbers: size, price. Categories: place. Words: maker.") == 1


def test_new_rows_keep_their_places_and_their_unit(load, encode):
    data = load(cycled(["1 kg", "2.5 kg"]), "x")
    x = encode("y,b,c\n9 kg,1,1\n,,\n\n1 kg,1,1\n9 kg,,\n,,\n", data)
    assert len(x) == 5 and x[0] == x[4] > x[3]
    with pytest.raises(InputError, match="'9 g' is not a number followed by 'kg'"):
        encode("y\n9 g\n", data)


def test_accents_and_quotes_far_into_a_large_file_are_read(load):
    data = load("kind,size\n" + "plain,1\nsweet,2\n" * 20_000 + '"crème, fraîche",3\n' * 2)
    assert data.preprocessing["labels"] == ["crème, fraîche", "plain", "sweet"]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("count", [1, 5, 30])
def test_punctuated_text_reads_back_as_written(tmp_path, separator, count):
    words, draw = ["it's", "good,", "bad;", "|", '5"', "\\", "~", "'so'", "1.5", "a\nb"], random.Random(count)
    rows = [["label", "free text", "n"]]
    rows += [["a", " ".join(draw.choices(words, k=draw.randint(1, 9))), f"{row}"] for row in range(count)]
    (tmp_path / "table.csv").write_text(text(rows, separator))
    columns = read_sheet(tmp_path / "table.csv").columns
    assert [(name, *cells) for name, cells in columns.items()] == list(zip(*rows, strict=True))


def test_quantities_are_regressed_in_their_own_units(load):
    data = load(with_cell(2, "price", ""), "price")
    prices = np.concatenate([data.train.y, data.validation.y, data.test.y])
    assert data.classes is None
    assert sorted(prices[:, 0]) == [float(row[-1]) for row in ROWS[1:]]
    assert decode(np.float32([[1010.1]]), data.preprocessing) == {"price": [1010.1]}


def test_a_few_whole_numbers_are_classes_unless_told_otherwise(load):
    content = text([["stars", "size"], *([[2, 10, "10.0"][row % 3], row] for row in range(30))])
    assert load(content, "stars").preprocessing["labels"] == ["2", "10"]
    assert load(content, "stars", task="regression").classes is None


def test_raw_rows_are_encoded_as_in_training(load, encode):
    data = load(text())
    x = encode(text(), data)
    assert sorted(x.tolist()) == sorted(
        np.concatenate([data.train.x, data.validation.x, data.test.x]).tolist()
    )
    reordered = [[name.upper() for name in HEADER[:0:-1]], ROWS[7][:0:-1]]  # one row, with no target
    assert np.array_equal(encode(text(reordered, ";"), data), x[[7]])
    assert np.array_equal(encode(text([HEADER, ROWS[2]]), data), x[[2]])


def test_new_rows_may_have_gaps_and_unseen_values_but_not_lack_a_column(load, encode, capsys):
    data = load(text())
    x = encode("size,place,maker,price\n,west,nobody,\n", data)
    assert np.isfinite(x).all() and x[0, 1:6].tolist() == [1, 0, 0, 0, 0]
    assert "'west' is in no training row" in capsys.readouterr().err
    with pytest.raises(InputError, match="no column 'price', which the model needs"):
        encode("size,place,maker\n1,north,acme\n", data)


@pytest.mark.parametrize("sizes", [["1.5", "2.5", "-3.5"], ["1.5"], ["1", "2"]])
def test_a_file_of_one_column_is_not_split_at_its_decimal_points(load, encode, sizes):
    data = load(text(), ignore=HEADER[2:])
    size = data.preprocessing["features"][0]
    x = encode("\n".join(["size", *sizes]), data)
    np.testing.assert_allclose(x[:, 0] * size["deviation"] + size["mean"], np.float32(sizes), atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_numbers_read_back_in_either_notation(seed):
    random = np.random.default_rng(seed)
    for value in (random.normal(size=50) * 10.0 ** random.integers(-3, 9, 50)).round(3):
        for written in (f"{value:,.3f}", f"{value:.3f}", f"{value:.15e}", f"{value:_.3f}".replace("_", " ")):
            assert Notation(".").number(written) == pytest.approx(value)
            assert Notation(",").number(written.translate(str.maketrans(".,", ",."))) == pytest.approx(value)


@pytest.mark.parametrize(
    ("name", "target", "classes", "rows"), [("penguins", "species", 3, 344), ("mpg", "mpg", None, 398)]
)
def test_real_tables(real_data, name, target, classes, rows):
    data = load_dataset(str(real_data(f"tabular/{name}.csv")), target=target)
    assert (data.classes, sum(len(split.y) for split in (data.train, data.validation, data.test))) == (
        classes,
        rows,
    )
