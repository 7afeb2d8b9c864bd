"""Tables as people save them give the same samples, or a message that names the cause."""

import gzip
import random
import warnings

import numpy as np
import pytest

from sesc.diagnostics import Place, SescError, SescWarning
from sesc.tables import files
from sesc.tables.samples import read_samples, read_training_set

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
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,\n \n"),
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


@pytest.fixture
def saved(tmp_path):
    def save(content, name="my data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize("form", SAVED)
def test_forms_of_text(saved, form):
    np.testing.assert_equal(read_samples(saved(SAVED[form]), NAMES).values, VALUES)
    if "extra" not in form:
        samples, labels = read_training_set(saved(SAVED[form]), "label")
        np.testing.assert_equal(samples.values, VALUES)
        assert (labels.classes, labels.indices.tolist()) == (("a", "b"), [0, 1, 0])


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
    samples, labels = read_training_set(tmp_path / "t.parquet", "label")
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
    "1,2\n3,4\n": "no header",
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


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        ("42 3 7 3", (3, 7, 42)),
        ("True FALSE", (False, True)),
        ("1 2.0 1.0", (1.0, 2.0)),
        ("007 7", ("007", "7")),
        ("1.1 1.10", ("1.1", "1.10")),
        ("10 9 NA", ("10", "9", "NA")),
        ("é e\u0301", ("é",)),
    ],
)
def test_labels_keep_their_identity(saved, cells, classes):
    text = "a,label\n" + "".join(f"0,{cell}\n" for cell in cells.split())
    found = read_training_set(saved(text), "label").labels.classes
    assert [(type(label), label) for label in found] == [(type(c), c) for c in classes]


def test_doubtful_training_sets(saved):
    with pytest.warns(SescWarning, match="no name"):
        assert read_training_set(saved(",a,y\n0,1,y\n1,2,n\n"), "y").samples.names == ("a",)
    with pytest.warns(SescWarning, match="'Yes' and 'yes' are taken as two classes"):
        read_training_set(saved("a,y\n1,Yes\n2,yes\n"), "y")
    with pytest.raises(SescError, match="3:2: error: this row has no label"):
        read_training_set(saved("a,y\n1,p\n2,\n"), "y")
    with pytest.raises(SescError, match="does not look like classes"):
        read_training_set(saved("a,y\n" + "".join(f"1,{n}.5\n" for n in range(200))), "y")
    with pytest.raises(SescError, match="--ignore"):
        read_training_set(saved("id,a,y\np,1,0\n"), "y")
    assert read_training_set(saved("id,a,y\np,1,0\n"), "y", ["id"]).samples.names == ("a",)


def test_damaged_text_gives_samples_or_an_error(saved):
    rng, read = random.Random(0), 0
    for _ in range(600):
        text = list(rng.choice(list(SAVED.values())))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text[at : at + rng.randint(0, 2)] = rng.choice([*',;\t"\n\r.#e- 0\0', ""])
        with warnings.catch_warnings(action="ignore", category=SescWarning):
            try:
                samples, labels = read_training_set(saved("".join(text)), "label")
            except SescError as error:
                assert error.diagnostics[0].where
                continue
        assert samples.values.shape == (len(labels.indices), len(samples.names))
        read += 1
    assert read > 50
