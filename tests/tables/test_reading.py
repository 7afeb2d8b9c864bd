"""Tables as people save them give the same samples, or a message that names the cause."""

import gzip
import random
import warnings

import numpy as np
import pytest

from sesc.diagnostics import Place, SescError, SescWarning
from sesc.tables import files
from sesc.tables.options import TableOptions
from sesc.tables.samples import read_samples
from sesc.tables.training_set import Roles, read_training_set

NAMES = ["petal length", "größe"]
VALUES = [[1.5, -2], [1234.25, np.nan], [0.125, 7]]
CLEAN = "petal length,größe,label\n1.5,-2,a\n1234.25,,b\n0.125,7,a\n"
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "semicolons and decimal points": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": GERMAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"')
    .replace("1234.25", '"1.234,25"')
    .replace("0.125", '"0,125"'),
    "thousands": CLEAN.replace("1234", '"1,234').replace(".25", '.25"'),
    "thousands by spaces": GERMAN.replace("1234", "1\N{NARROW NO-BREAK SPACE}234"),
    "a BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n \n"),
    "empty rows at the ends": ",,\n" + CLEAN.replace("label\n", "label\n,,\n") + ",,\n,,\n",
    "a padded title": "Irises,,\n,,\n" + CLEAN,
    "spaces": ' "petal length"  größe label\n  1.5 \t -2 a \n1234.25 nan b\n# a b\n.125 7 a\n',
    "R's row numbers": '"petal length" "größe" "label"\n"1" 1.5 -2 a\n"2" 1234.25 NA b\n3 .125 7 a',
    "a question mark": CLEAN.replace(",,", ",?,"),
    "titles": 'Irises, measured in May\nBy:,"A. N. Other",\n\n' + CLEAN,
    "Excel's separator line": "sep=;\n" + GERMAN,
    "comments": "# made by a logger\n" + CLEAN + "# the end\n",
    "a header as a comment": "# " + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "no last line end": CLEAN.strip(),
    "nan": CLEAN.replace(",,", ",NaN,"),
    "R's NA": CLEAN.replace(",,", ",NA,"),
    "a true minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "exponents": CLEAN.replace("0.125", "1.25E-01"),
    "retyped names": CLEAN.replace("petal length", " Petal_Length ").replace("ö", "o\u0308"),
    "reordered and extra columns": (
        'note,label,größe,petal length\n"two\nlines",a,-2,1.5\n1;2,b,,1234.25\n,a,7,0.125\n'
    ),
}


@pytest.mark.filterwarnings("ignore:.*column-left-out")
@pytest.mark.parametrize("form", SAVED)
def test_forms_of_text(saved, form):
    np.testing.assert_equal(read_samples(saved(SAVED[form]), NAMES).values, VALUES)
    if "extra" not in form:
        samples, _, labels, _ = read_training_set(saved(SAVED[form]), Roles("label"))
        np.testing.assert_equal(samples.values, VALUES)
        assert (labels.classes, labels.values.tolist()) == (("a", "b"), [0, 1, 0])


@pytest.mark.filterwarnings("ignore:.*column-left-out")
def test_gzip_npy_and_parquet(saved, tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(VALUES, columns=NAMES, index=[5, 3, 9]).iloc[:, ::-1]
    np.save(tmp_path / "plain.npy", VALUES)
    np.save(tmp_path / "named.npy", frame.to_records(index=False))
    frame = frame.astype({"größe": "Int8"}).assign(label=pandas.Categorical(["07", "b", "07"]))
    frame.to_parquet(tmp_path / "t.parquet")
    saved(gzip.compress(GERMAN.encode()), "t.CSV.GZ")
    for path in tmp_path.iterdir():
        np.testing.assert_equal(read_samples(path, NAMES).values, VALUES)
    samples, _, labels, _ = read_training_set(tmp_path / "t.parquet", Roles("label"))
    assert (samples.names, labels.classes) == (tuple(NAMES[::-1]), ("07", "b"))


def test_a_cell_knows_its_line_and_column(saved):
    path = saved("Title\n\n" + SAVED["reordered and extra columns"].replace(",b,", ",b,1"))
    samples = read_samples(path, NAMES)
    assert [samples.place(row, 0) for row in range(3)] == [
        Place(str(path), n, 4) for n in (4, 6, 7)
    ]


REFUSED = {
    "": "1:1: error: this file holds no table",
    "a,c\n1,2\n": "no column 'b'",
    "a,b,b\n1,2,3\n": "1:3: error: columns 2 and 3 are both called 'b'",
    "1,2,3\n3,4,5\n": "no header and 3 columns, but the model reads 2",
    "0,1\n3,4\n": "1:1: error: this row could be a header of numbers",
    "1,2\n3,4\na,b\n5,6\n": "1:1: error: this row looks like a sample, but stands above",
    "1\n3,4\n5,6\n": "1:2: error: most rows have 2 columns, but this row has 1",
    "1,x\n3,4\n5,6\n": "1:2: error: 'x' in column 'x1' is not a number",
    "id,a,b\n#1,1,0\n#2,5\n#3,5,0\n": "3:3: error: the header names 3 columns",
    "id,a,b\n#x,1,0\n# y\n#z,5,0\n": "3:2: error: the header names 3 columns",
    "id,a,b\n1,1,0\n#2\n3,5,0\n": "3:2: error: the header names 3 columns",
    "a,b\n1,2\n,\n3,4\n": "3:1: error: this row of empty cells could be a gap",
    "a b\n1 2\n3  \n5 6\n": "3:2: error: the header names 2 columns, but this row has 1",
    "a,b\n1,2\n3\n": "3:2: error: the header names 2 columns, but this row has 1",
    "a,b\n1,5,2,5\n": "2:3: error: the header names 2 columns, but this row has 4",
    'a,b,c\n1,2,"x\n3,4,y\n': "2:1: error: this row cannot be read",
    "a,b\n1,2\n3,4 cm\n": "3:2: error: '4 cm' in column 'b' is not a number",
    "a,b\n1_0,2\n": "'1_0' in column 'a' is not a number",
    "a,b\n1e999,2\n": "'1e999' in column 'a' is not a number",
    'a,b\n"1,234",2\n': "2:1: error: '1,234' could hold a decimal mark or a thousands",
    "a;b\n1.234;987\n": "'1.234' could hold",
    "a;b\n1.5;2,5\n": "other numbers in this file have a decimal point",
    "a;b\n1.234;2,5\n2.345;1\n": "'1.234' could hold",
    "id,a,b\np,1,2\nq,3,4\nTotal,4,6\n": "4:1: error: this row holds totals",
    "a,b\n1,2\né".encode("latin-1"): "3:1: error: this is not UTF-8",
    "a,b\n1,2\n".encode("utf-16"): "not UTF-8",
    b"PK\3\4...": "workbook",
    gzip.compress(CLEAN.encode())[:-9]: "gzip file is damaged",
    b"\x93NUMPY\1\0": "array cannot be read",
    b"PAR1\0\0\0\0": "Parquet file cannot be read",
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.items(), ids=range(len(REFUSED)))
def test_refusals_name_the_cause(saved, content, cause):
    with pytest.raises(SescError) as refusal:
        read_samples(saved(content), ["a", "b"])
    assert cause in str(refusal.value)


def test_an_array_of_objects_is_not_unpickled(tmp_path):
    np.save(tmp_path / "t.npy", np.array([[1, None]], object))
    with pytest.raises(SescError, match="cannot be read"):
        read_samples(tmp_path / "t.npy", ["a", "b"])


def test_a_file_past_the_limit_is_refused_while_unpacking(saved, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 1 << 20)
    with pytest.raises(SescError, match="more than"):
        read_samples(saved(gzip.compress(b"1" * (4 << 20))), ["a"])


def test_names_that_differ_only_in_case_stay_apart(saved):
    assert read_samples(saved("A,a\n1,2\n"), ["a", "A"]).values.tolist() == [[2, 1]]
    with pytest.raises(SescError, match="no column 'A'"):
        read_samples(saved("a,b\n1,2\n"), ["a", "A"])


def test_unnamed_features(saved):
    def read(text):
        return read_samples(saved(text), ["x0", "x1"]).values.tolist()

    assert read("x1,id,x0\n2,9,1\n") == read("f1,id,f0\n2,9,1\n") == [[1, 2]]
    with pytest.warns(SescWarning, match="in their order"):
        assert read("p,q\n1,2\n") == read(",label,p,q\n0,9,1,2\n") == [[1, 2]]
    for text in "id,p,q\n9,1,2\n", "p,label\n1,2\n":
        with pytest.raises(SescError, match="not clear which"):
            read(text)
    with pytest.raises(SescError, match="no column 'x0'"):
        read("x1,x2\n1,2\n")


def test_damaged_text_gives_samples_or_an_error(saved):
    rng, read = random.Random(0), 0
    for _ in range(600):
        text = list(rng.choice(list(SAVED.values())))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.randint(0, 2)] = rng.choice([*',;\t"\n\r.#e- 0\0', ""])
        with warnings.catch_warnings(action="ignore", category=SescWarning):
            try:
                samples, _, labels, _ = read_training_set(saved("".join(text)), Roles("label"))
            except SescError as error:
                assert error.diagnostics[0].where
                continue
        assert samples.values.shape == (len(labels.values), len(samples.names))
        read += 1
    assert read > 50


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ", ", ", "   "])
@pytest.mark.parametrize("top", ["", "# from a logger\n", "Measurements\n\n"])
def test_a_table_with_no_header_matches_by_position(saved, separator, top):
    text = top + "nan,2.5\n-1,0\n3e2,NA\n".replace(",", separator)
    for names in NAMES, ["x0", "x1"]:
        values = read_samples(saved(text), names).values
        np.testing.assert_equal(values, [[np.nan, 2.5], [-1, 0], [300, np.nan]])


def test_no_header_and_decimal_commas(saved):
    assert read_samples(saved("1,5;2,5\n3;4,25\n"), NAMES).values.tolist() == [
        [1.5, 2.5],
        [3, 4.25],
    ]


def test_a_label_column_in_a_table_with_no_header(saved):
    path = saved("p,1,2\nq,3,4\n")
    for name in "first", "x0":
        values = read_samples(path, NAMES, TableOptions(ignore=[name])).values
        assert values.tolist() == [[1, 2], [3, 4]]
    assert read_samples(path, ["x2", "x1"]).values.tolist() == [[2, 1], [4, 3]]
    with pytest.raises(SescError, match="--ignore last"):
        read_samples(path, ["x0", "x1"])
    with pytest.raises(SescError, match="cannot be left out"):
        read_samples(saved("a,b\n1,2\n"), ["a", "b"], TableOptions(ignore=["b"]))


def test_a_header_of_numbers(saved):
    def read(text, names=("x0", "x1"), **options):
        return read_samples(saved(text), names, TableOptions(**options)).values.tolist()

    assert read("0,1\n5,6\n", header=True) == read(",0,1\n7,5,6\n") == [[5, 6]]
    assert read("0,1\n5,6\n", header=False) == [[0, 1], [5, 6]]
    assert read("2020,2019\n6,5\n", ["2019", "2020"]) == [[5, 6]]
    assert read("7,7\na,b\n5,6\n", ["a", "b"], header=True) == [[5, 6]]


def test_a_few_rows_of_words_with_no_header(saved):
    colours = {0: ["red", "blue"], 1: ["hot", "cold"]}
    for text in "red,hot\nblue,cold\n", "colour,heat\nred,hot\nblue,cold\n":
        samples = read_samples(saved(text), ["colour", "heat"], categories=colours)
        assert samples.values.tolist() == [[0, 0], [1, 1]]


@pytest.mark.parametrize("text", ["a,b\n1,2\n,\n\n3,4\n", "a\tb\n1\t2\n\t\n3\t4", '1;2\n""; \n3;4'])
def test_rows_of_empty_cells(saved, text):
    def read(empty_rows=None, **how):
        return read_samples(saved(text), ["a", "b"], TableOptions(empty_rows), **how).values

    np.testing.assert_equal(read("missing"), [[1, 2], [np.nan, np.nan], [3, 4]])
    for values in read("skip"), read(answered=False), read(takes_missing=False):
        assert values.tolist() == [[1, 2], [3, 4]]
    with pytest.raises(SescError, match="--empty-rows"):
        read()
    with pytest.raises(SescError, match="not 'drop'"):
        read("drop")


def test_one_column(saved):
    assert read_samples(saved("a\n1,5\n\n2\n"), ["a"]).values.tolist() == [[1.5], [2]]
    with pytest.raises(SescError, match="3:1: error: this row of empty cells"):
        read_samples(saved('a\n1\n""\n2\n'), ["a"])


def test_no_row_of_a_random_table_vanishes(saved):
    random = np.random.default_rng(0)
    for _ in range(300):
        rows, width = random.integers(1, 6), random.integers(1, 4)
        values = np.where(random.random((rows, width)) < 0.2, np.nan, random.integers(2, 9, width))
        names, separator = list("abc"[:width]), random.choice(list(",;\t| "))
        lines = [names] * random.integers(2) + [[f"{v:g}" for v in row] for row in values]
        path = saved("\n".join(separator.join(line) for line in lines))
        np.testing.assert_equal(read_samples(path, names).values, values, path.read_text())


DATED = "AB,Jan 1 2000,39.5\nAB,Feb 1 2000,36.25\nCD,Mar 1 2000,43.5\nCD,Apr 1 2000,28.5\n"


@pytest.mark.parametrize("separator", ",;|")
@pytest.mark.parametrize("head", ["", "share,date,price\n", "Prices of 2000\n\nshare,date,price\n"])
def test_spaces_within_values_do_not_cut_them(saved, head, separator):
    table = files.read_table(saved((head + DATED).replace(",", separator)), ())
    assert (table.named, table.cells(1)[0], len(table)) == (bool(head), "Jan 1 2000", 4)


@pytest.mark.parametrize(
    ("text", "names", "last"),
    [
        ("name x y\nDoe,Jo 1 2\nRoe,Al 3 4\nPoe,Ed 5 7\n", ("name", "x", "y"), "2"),
        ("My data\n1, 2\n3, 4\n5, 7\n", ("x0", "x1"), "2"),
        ("1,5 2,5 a\n3,5 4,5 b\n5,5 6,5 a\n", ("x0", "x1", "x2"), "a"),
        (
            '"mpg" "cyl"\n"Fiat 128" 32.4 4\n"Valiant" 18.1 6\n"Volvo" 21 4\n',
            ("", "mpg", "cyl"),
            "4",
        ),
    ],
)
def test_which_separator_is_meant(saved, text, names, last):
    table = files.read_table(saved(text), ())
    assert (tuple(table.names), table.cells(len(names) - 1)[0]) == (names, last)
