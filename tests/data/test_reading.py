import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from fsrun.data import DataSpec, limits, load
from fsrun.data.reading import files
from fsrun.errors import InputError


def csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n", **options})


def changed(frame, row, column, value):
    frame = frame.astype(object)
    frame.loc[row, column] = value
    return frame


def test_the_clean_file_is_read_cell_for_cell(read, clinic):
    data = read(clinic)
    assert data.features == ("age", "sex", "pressure", "crp", "smoker")
    assert np.array_equal(data.X[:, [0, 2, 3]], clinic[["age", "pressure", "crp"]], equal_nan=True)
    assert data.categories == {1: ("female", "male"), 4: ("never", "once", "still")}
    assert [data.categories[4][int(code)] for code in data.X[:, 4]] == clinic.smoker.tolist()
    assert [data.classes[number] for number in data.y] == clinic.y.tolist()
    assert (data.classes, data.positive, data.notes) == (("well", "ill"), 1, ())


SAME = {
    "tabs": (lambda f: csv(f, sep="\t"), {}),
    "spaces": (lambda f: f.to_string(index=False), {}),
    "decimal commas": (lambda f: csv(f, sep=";", decimal=","), {}),
    "quoted decimal commas": (lambda f: csv(f, decimal=","), {}),
    "all quoted": (lambda f: csv(f, quoting=1) + '"","","","","",""\n', {}),
    "windows": (lambda f: "\ufeff" + csv(f, lineterminator="\r\n"), {}),
    "old mac": (lambda f: csv(f, lineterminator="\r"), {}),
    "utf-16": (lambda f: csv(f, sep="\t").encode("utf-16"), {"encoding": "utf-16"}),
    "title": (lambda f: "Clinic, spring\n,,,,,\n" + csv(f), {}),
    "stated header": (lambda f: "a,b,c,d,e,f\n" + csv(f), {"header": 2}),
    "footer": (lambda f: csv(f) + "\nSource: the ward,,,,,\n", {}),
    "units": (lambda f: csv(f).replace("\n", "\nyears,,mmHg,mg,,\n", 1), {"skip_lines": 2}),
    "empty rows and columns": (lambda f: "".join(f",{line},,\n,,,\n\n" for line in csv(f).split()), {}),
    "marks": (lambda f: csv(f, na_rep="?"), {}),
    "own mark": (lambda f: csv(f, na_rep="-999"), {"missing_values": -999}),
    "stray spaces": (lambda f: csv(f).replace(",", " , "), {}),
    "letter case": (
        lambda f: csv(f).replace("ill\n", "ILL\n", 3).replace(",y\n", ",Y\n").replace(",male", ",Male.", 2),
        {},
    ),
    "pandas index": (lambda f: csv(f, index=True), {}),
    "R row names": (lambda f: csv(f, index=True, index_label=False), {}),
    "no header": (lambda f: csv(f, header=False), {"target": 6}),
    "numbers as names": (lambda f: csv(f, header=["400", "402", "404", "406", "408", "y"]), {}),
    "samples in columns": (lambda f: csv(f.T.add_prefix("s"), index=True), {"samples_in": "columns"}),
    "cell over two lines": (lambda f: csv(f.assign(note="a\n\nb")), {"drop": "note"}),
    "trimmed lines": (lambda f: csv(f.assign(z=["a"] + [""] * 59)).replace(",\n", "\n"), {"ragged": True}),
}


@pytest.mark.parametrize("name", SAME)
def test_a_variant_gives_the_clean_files_result(read, clinic, name):
    write, keys = SAME[name]
    assert read(write(clinic), **keys).digest == read(clinic).digest


REFUSED = {
    "stray word": (lambda f: changed(f, 7, "age", "old"), r"line 9, 'age': 'old'.*missing_values: \[old\]"),
    "stray after blank lines": (lambda f: csv(changed(f, 7, "age", "x")).replace("\n", "\n\n", 2), "line 11"),
    "infinity": (lambda f: changed(f, 0, "crp", "inf"), "line 2, 'crp': inf"),
    "units": (lambda f: f.assign(crp=[f"{n}.5%" for n in range(60)]), "line 2, 'crp': '0.5%'"),
    "thousands": (
        lambda f: f.assign(crp=[f"{n + 1},250" for n in range(60)]),
        'thousands: ","` if it means 1250',
    ),
    "points": (lambda f: csv(f.assign(crp="1.250", pressure=1), sep=";"), "decimals or thousands"),
    "lost cell": (lambda f: csv(f) + "44,male,1.5,never,ill\n", "line 62: 5 cells where the table has 6"),
    "extra cell": (lambda f: csv(f) + "44,male,1,5,2,never,ill\n", "line 62: 7 cells"),
    "late extra cell": (lambda f: csv(pd.concat([f] * 5)) + "4,male,1,5,2,never,ill\n", "line 302: 7 cells"),
    "open quote": (lambda f: csv(f) + '44,"male,1,2,never,ill\n', "line 62: a quotation mark"),
    "same name": (lambda f: csv(f).replace("crp", "age"), "columns 1 and 4 are both named 'age'"),
    "total": (lambda f: csv(f) + "Total,,7200,3,,\n", r"skip_lines: \[62\]"),
    "encoding": (lambda f: csv(changed(f, 2, "sex", "mâle")).encode("cp1252"), "line 4.*encoding: cp1252"),
    "NA as label": (lambda f: changed(f, 2, "y", "NA"), r"line 4, 'y'.*not_missing: \[NA\]"),
    "genotypes": (lambda f: f.assign(sex=["AA", "Aa", "aa"] * 20), "match_case: true"),
    "transposed": (lambda f: csv(f.T.add_prefix("s"), index=True), "samples_in: columns"),
    "wrong target": (lambda f: f.rename(columns={"y": "yy"}), "Did you mean 'yy'"),
    "header only": (lambda f: f[:0], "no rows"),
    "empty": (lambda f: "", "no table"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_fault_is_named(read, clinic, name):
    write, message = REFUSED[name]
    with pytest.raises(InputError, match=message):
        read(write(clinic))


def test_stated_thousands(read, clinic):
    text = csv(clinic.assign(crp=[f"{n + 1}.250,5" for n in range(60)]), sep=";", decimal=",")
    assert read(text, thousands=".").X[:2, 3].tolist() == [1250.5, 2250.5]


@pytest.mark.parametrize("extra_columns", [0, 4000])
def test_none_and_na_can_be_labels(read, clinic, extra_columns):
    frame = clinic.assign(y=["None", "NA", "EU"] * 20)
    frame = frame.join(pd.DataFrame(np.ones((60, extra_columns), int)).add_prefix("c"))
    assert read(frame, not_missing="NA").classes == ("None", "NA", "EU")
    assert read(frame, missing_values="NA").classes == ("None", "EU")


def test_a_stray_word_far_down_a_long_file(read):
    lines = [f"{n}.5,{n % 7},{'ab'[n % 2]}" for n in range(300_000)]
    with pytest.raises(InputError, match="line 300002, 'u': 'high'"):
        read("\n".join(["u,v,y", *lines, "high,1,a"]))


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_and_their_limit(read, clinic, monkeypatch, suffix, module):
    content, name = module.compress(csv(clinic).encode()), f"t.csv.{suffix}"
    assert read(content, name).digest == read(clinic).digest
    with pytest.raises(InputError, match="cannot be read"):
        read(content[:-20], name)
    for home in (files, limits):
        monkeypatch.setattr(home, "MOST_BYTES", len(content) + 1)
    with pytest.raises(InputError, match=r"limit.*uncompressed"):
        read(content, name)


def test_zip_parquet_and_frames(read, clinic, tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("inner/t.csv", csv(clinic))
    clinic.convert_dtypes().to_parquet(tmp_path / "t.parquet")
    in_memory = load(DataSpec(path="data", target="y"), tmp_path, frame=clinic)
    assert {read(None, "t.zip").digest, read(None, "t.parquet").digest, in_memory.digest} == {
        read(clinic).digest
    }
    monkeypatch.setattr(limits, "MOST_CELLS", 100)
    for name in ("t.zip", "t.parquet"):
        with pytest.raises(InputError, match="past the limit"):
            read(None, name)


def test_excel_finds_the_sheet_and_the_header(read, clinic, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame(["Read me"]).to_excel(book, sheet_name="About")
        clinic.to_excel(book, sheet_name="Data", index=False, startrow=3, startcol=1)
        book.sheets["Data"]["A1"] = "Clinic"
    assert read(None, "t.xlsx").digest == read(None, "t.xlsx", sheet="data").digest == read(clinic).digest
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read(None, "t.xlsx", sheet="Date")
    with pytest.raises(InputError, match="`sheet` does not apply"):
        read(clinic, sheet="Data")


def test_arff_keeps_declared_kinds(read):
    header = "@relation r\n@attribute 'a b' real\n@attribute g {1,2,3}\n@attribute y {p,q,unused}\n@data\n"
    data = read(header + "1.5,1,q\n?,3,p\n2.5,?,q\n3,3,q\n", "t.arff")
    assert (data.features, data.classes, data.categories) == (("a b", "g"), ("q", "p"), {1: ("1", "3")})
    assert np.array_equal(data.X, [[1.5, 0], [np.nan, 1], [2.5, np.nan], [3, 1]], equal_nan=True)


@pytest.mark.parametrize("labels", [np.array([-1, 1] * 5), np.array(["-1", "1"] * 5, dtype=object)])
def test_matlab(read, tmp_path, labels):
    X = np.random.default_rng(0).normal(size=(10, 3))
    savemat(tmp_path / "t.mat", {"X": X, "Y": labels})
    data = read(None, "t.mat")
    assert np.array_equal(data.X, X)
    assert (data.classes, data.positive) == (("-1", "1"), 1)


def test_a_response_file_is_joined_by_id(read, clinic, tmp_path):
    genes = clinic[["age", "pressure", "crp"]].rename(lambda n: f"S{n}")
    response = pd.DataFrame({"sample": genes.index.str.lower(), "y": clinic.y, "other": 1.5})[:1:-1]
    response.to_csv(tmp_path / "r.csv", index=False, sep=";")
    keys = {"samples_in": "columns", "response": "r.csv"}
    data = read(csv(genes.T, index=True, sep="\t"), **keys)
    assert data.digest == read(clinic[[*genes, "y"]][2:], "plain.csv").digest
    assert "Matched 58 of the 60 samples" in data.notes[0]
    pd.concat([response, response[:1]]).to_csv(tmp_path / "r.csv", index=False)
    with pytest.raises(InputError, match=r"r\.csv: the id 's59' is in lines 2 and 60"):
        read(None, **keys)
