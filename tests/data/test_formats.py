"""Each format is written by another program or by hand, and must give what the plain CSV file gives."""

import datetime
import gzip
import io
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array
from sklearn.datasets import dump_svmlight_file

from fsrun.errors import InputError

RNG = np.random.default_rng(0)
X = RNG.normal(size=(12, 3)).round(3)
LABELS = ["well", "ill"] * 6


def labels(data):
    return [data.classes[number] for number in data.y]


def test_arff_with_awkward_declarations(read):
    header = (
        "% A remark\n\n@RELATION\t'a study'\n@attribute id string\n@ATTRIBUTE\t'a b'\t\tinteger\n"
        "@attribute seen date 'yyyy-MM-dd'\n@attribute 'y' { yes,no, 'not sure', é}\n@DATA\n"
    )
    answers = ["yes", " no", "é", "'not sure'"] * 3
    rows = [f"'P {n}',{X[n, 0]},2021-03-{n + 1:02},{answers[n]}\n% between\n" for n in range(12)]
    data = read(header + "".join(rows) + "%\n%\n", "t.arff")
    assert (data.features, data.classes) == (("a b",), ("yes", "no", "é", "not sure"))
    assert data.X[:, 0].tolist() == X[:, 0].tolist()
    with pytest.raises(InputError, match="line 11: this row does not fit"):
        read(header + rows[0] + "P2,high,2021-01-01,no\n", "t.arff")


def test_sparse_arff_leaves_out_zeros_and_first_labels(read):
    header = "@relation r\n@attribute a real\n@attribute g {1,0}\n@attribute y {no,yes}\n@data\n"
    data = read(header + "{0 1.5}\n{1 0, 2 yes}\n{0 ?, 2 yes}\n{}\n", "t.arff", keep=["a", "g"])
    assert np.array_equal(data.X[:, 0], [1.5, 0, np.nan, 0], equal_nan=True)
    assert [data.categories[1][int(code)] for code in data.X[:, 1]] == ["1", "0", "1", "1"]
    assert labels(data) == ["no", "yes", "yes", "no"]


def test_declared_classes_stay_apart(read):
    rows = "".join(f"{X[n, 0]},{['aa', 'Aa', 'AA'][n % 3]}\n" for n in range(12))
    data = read(f"@relation r\n@attribute a real\n@attribute y {{aa,Aa,AA}}\n@data\n{rows}", "t.arff")
    assert data.classes == ("aa", "Aa", "AA")


def test_keel(read):
    header = (
        "@relation t\n@attribute a real[-3.0, 3.0]\n@attribute b integer [0, 9]\n@attribute y{well, ill}\n"
    )
    rows = "".join(f"{X[n, 0]}, {n % 5 or '<null>'}, {LABELS[n]}\n" for n in range(12))
    data = read(f"{header}@inputs a, b\n@outputs y\n@data\n{rows}", "t.dat", target="last")
    assert (data.features, data.target, labels(data)) == (("a", "b"), "y", LABELS)
    assert np.array_equal(data.X.T, [X[:, 0], [n % 5 or np.nan for n in range(12)]], equal_nan=True)


@pytest.mark.parametrize(("zero_based", "target"), [(True, 1), (False, "first"), (False, "label")])
def test_libsvm_and_a_test_file_without_its_last_feature(read, tmp_path, zero_based, target):
    sparse, y = np.where(X > -0.5, X, 0), np.resize([-1, 1], 12)
    later = sparse * [1.1, 1.1, 0]
    for name, rows in (("train", sparse), ("test", later)):
        dump_svmlight_file(rows, y, str(tmp_path / name), zero_based=zero_based)
    data = read(None, "train", target=target, test="test", duplicates="keep")
    assert pytest.approx(np.vstack([sparse, later])) == data.X
    assert labels(data) == ["-1", "1"] * 12


@pytest.mark.parametrize(
    "variables",
    [
        {"feat": X, "label": LABELS, "fold": np.arange(12) % 3},
        {"feat": csc_array(X), "label": np.array(LABELS, dtype=object)},
        {"feat": X.T, "label": LABELS},
        {"study": {"feat": X, "label": LABELS}},
    ],
)
def test_matlab_with_any_names(read, tmp_path, variables):
    savemat(tmp_path / "t.mat", variables)
    data = read(None, "t.mat", target="label")
    assert (data.features, labels(data), data.X.tolist()) == (("feat1", "feat2", "feat3"), LABELS, X.tolist())


def test_matlab_with_two_matrices(read, tmp_path):
    savemat(tmp_path / "t.mat", {"raw": X, "scaled": 2 * X, "y": LABELS})
    with pytest.raises(InputError, match=r"'raw' and 'scaled'.*`sheet: NAME`"):
        read(None, "t.mat")
    assert np.array_equal(read(None, "t.mat", sheet="scaled").X, 2 * X)


def test_spss_labels_and_missing_codes(read, clinic, tmp_path):
    coded = clinic.assign(
        sex=(clinic.sex == "male") + 1,
        crp=clinic.crp.fillna(-99),
        age=clinic.age.mask(clinic.index == 3, 999),
        y=(clinic.y == "ill") * 1,
    )
    names = {"sex": {1: "female", 2: "male"}, "y": {0: "well", 1: "ill"}, "age": {999: "Unknown"}}
    pyreadstat.write_sav(
        coded, tmp_path / "t.sav", variable_value_labels=names, missing_ranges={"crp": [-99]}
    )
    data = read(None, "t.sav")
    assert data.digest == read(clinic.assign(age=clinic.age.mask(clinic.index == 3))).digest
    assert (data.classes, data.categories[1]) == (("well", "ill"), ("female", "male"))
    assert read(None, "t.sav", target="sex", task="regression").y.tolist() == coded.sex.tolist()


def test_stata_and_sas(read, clinic, tmp_path):
    clinic.astype({"sex": "category", "y": "category"}).to_stata(tmp_path / "t.dta", write_index=False)
    pyreadstat.write_xport(clinic, tmp_path / "t.xpt")
    assert read(None, "t.dta").digest == read(None, "t.xpt").digest == read(clinic).digest


def test_a_missing_library_gives_the_install_command(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"pip install.*\[spss\]"):
        read(b"$FL2", "t.sav")


@pytest.mark.parametrize(
    ("content", "advice"), [(b"$FL2\xff\0", r"End its name in \.sav"), (b"\xff\0\0\0\0", "Save it as CSV")]
)
def test_a_binary_file_is_not_told_to_change_its_encoding(read, content, advice):
    with pytest.raises(InputError, match=advice) as refusal:
        read(content, "t.bin")
    assert "encoding:" not in str(refusal.value)


def workbook(rows, merged=()):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(stream)
    return stream.getvalue()


ROWS = [["a", "b", "c", "y"], *([*X[n].tolist(), LABELS[n]] for n in range(12))]


def test_merged_error_and_date_cells(read):
    rows = [["A study"], [*ROWS[0], "seen"], *([*row, datetime.date(2021, 3, 1)] for row in ROWS[1:])]
    rows[6][3], rows[7][0] = "#VALUE!", "#DIV/0!"
    data = read(workbook(rows, ["A1:E1", "C3:C5"]), "t.xlsx")
    expected = X.copy()
    expected[:3, 2], expected[5, 0] = X[0, 2], np.nan
    assert np.array_equal(data.X, np.delete(expected, 4, axis=0), equal_nan=True)
    assert data.classes == ("well", "ill")


@pytest.mark.parametrize(
    ("above", "below", "merged"),
    [
        ([[None, 1, 2, 3]], [], []),
        (
            [["Notes"], ["at", "the", "very", "top"]],
            [["and"], [None, "below"], [None, None, None, "too"]],
            [],
        ),
        ([["Blood", None, None, "y"]], [], ["A1:C1", "D1:D2"]),
    ],
)
def test_the_header_is_the_row_that_names_the_target(read, above, below, merged):
    data = read(workbook([*above, *ROWS, *below], merged), "t.xlsx")
    assert (data.features, data.X.tolist(), labels(data)) == (("a", "b", "c"), X.tolist(), LABELS)


def test_a_strict_workbook(read):
    strict = io.BytesIO()
    names = {
        b"schemas.openxmlformats.org/spreadsheetml/2006/main": b"purl.oclc.org/ooxml/spreadsheetml/main",
        b"schemas.openxmlformats.org/officeDocument/2006/": b"purl.oclc.org/ooxml/officeDocument/",
    }
    with zipfile.ZipFile(io.BytesIO(workbook(ROWS))) as usual, zipfile.ZipFile(strict, "w") as archive:
        for member in usual.namelist():
            content = usual.read(member)
            for old, new in names.items():
                content = content.replace(old, new)
            archive.writestr(member, content)
    assert read(strict.getvalue(), "t.xlsx").X.tolist() == X.tolist()


def test_a_far_cell_is_refused_before_memory_is_set_aside(read, tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(workbook(ROWS)))
    book.active["XFD100000"] = 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="100,000 rows by 16,384 columns"):
        read(None, "t.xlsx")


def test_record_numbers_are_no_part_of_the_class(read):
    for ending in (".|{}", "[{}]"):
        text = "".join(f"{X[n, 0]},{X[n, 1]},{LABELS[n]}{ending.format(1000 + n)}\n" for n in range(12))
        data = read(text, "t.data", target=3)
        assert (data.X.tolist(), labels(data)) == (X[:, :2].tolist(), LABELS)


SAMPLES = [f"S{n}" for n in range(1, 13)]
SHEET = pd.DataFrame({"sample": SAMPLES, "y": LABELS})[::-1].to_csv(index=False)


def gene_lines(titles, descriptions, samples=SAMPLES):
    rows = [[*titles, *samples], *([*about, *X[:, n]] for n, about in enumerate(descriptions))]
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize("classes", [" ".join(LABELS), "0 1 " * 6, "w\ti\t" * 6])
def test_gct_with_cls_and_a_repeated_gene(read, tmp_path, classes):
    text = "#1.2\n3\t12\n" + gene_lines(["NAME", "Description"], [["TP53", "na"], ["MYC", 7], ["TP53", "x"]])
    (tmp_path / "t.cls").write_text(f"12 2 1\n# well ill\n{classes}\n")
    data = read(gzip.compress(text.encode()), "t.gct.gz", response="t.cls")
    assert (data.features, data.X.tolist(), labels(data)) == (("TP53", "MYC", "TP53 (2)"), X.tolist(), LABELS)
    assert read(None, "t.gct.gz", target="t.cls").digest == data.digest
    with pytest.raises(InputError, match=r"add `response: t\.cls`"):
        read(None, "t.gct.gz")
    with pytest.raises(InputError, match="states 3 genes and 12 samples, but the file has 2"):
        read(text[: text.rindex("TP53")], "t.gct", response="t.cls")


def test_gct_with_its_own_descriptions_of_samples(read):
    header, *genes = gene_lines(["id", "symbol"], [["g1", "A"], ["g2", "B"], ["g3", "C"]]).splitlines()
    data = read("\n".join(["#1.3", "3\t12\t1\t1", header, "\t".join(["y", "na", *LABELS]), *genes]), "t.gct")
    assert (data.X.tolist(), labels(data)) == (X.tolist(), LABELS)


def test_a_geo_series_matrix(read):
    # The first sample has no age, so its state is one line higher.
    first = [f"Disease state: {LABELS[0]}", *(f"age: {40 + n % 3}" for n in range(11))]
    second = ["", *(f"disease state: {label}" for label in LABELS[1:])]
    fields = [
        "!Sample_characteristics_ch1\t" + "\t".join(f'"{c}"' for c in cells) for cells in (first, second)
    ]
    table = gene_lines(['"ID_REF"'], [['"1_at"'], ['"2_at"'], ['"3_at"']]).replace(str(X[4, 1]), "null")
    text = "\n".join(['!Series_title\t"A"', "", *fields, "!series_matrix_table_begin", table])
    data = read(text + "!series_matrix_table_end\n", "t.txt", target="disease state")
    assert (data.features, labels(data)) == (("1_at", "2_at", "3_at"), LABELS)
    assert np.array_equal(data.X, np.where(X[4, 1] == X, np.nan, X), equal_nan=True)
    with pytest.raises(InputError, match="Get the whole file"):
        read(text, "t.txt")


def test_cbioportal_joins_samples_to_patients(read, tmp_path):
    remarks = "#Patient\tOther\n#Patient\tOther\n#STRING\tSTRING\n#1\t1\n"
    status = ["[Not Available]", *[["0:LIVING", "1:DECEASED"][n % 2] for n in range(1, 12)]]
    for name, title, values in (("sample", "SAMPLE_ID", SAMPLES), ("patient", "OS_STATUS", status)):
        rows = "".join(f"P{n}\t{values[n]}\n" for n in range(11, -1, -1))
        (tmp_path / f"data_clinical_{name}.txt").write_text(f"{remarks}PATIENT_ID\t{title}\n{rows}")
    text = gene_lines(["Hugo_Symbol", "Entrez_Gene_Id"], [["A", 1], ["", 22], ["C", 3]])
    with pytest.raises(
        InputError, match=r"`response: \[data_clinical_sample.txt, data_clinical_patient.txt\]`"
    ):
        read(text, "data.txt", target="OS_STATUS", response="data_clinical_patient.txt")
    files = ["data_clinical_sample.txt", "data_clinical_patient.txt"]
    data = read(None, "data.txt", target="OS_STATUS", response=files)
    assert (data.features, data.X.tolist(), labels(data)) == (("A", "22", "C"), X[1:].tolist(), status[1:])
    assert data.classes[data.positive] == "1:DECEASED"


@pytest.mark.parametrize(
    "path", ["bam/{}.sorted.bam", "/runs/{}/Aligned.out.bam", "{}_S7_L001Aligned.out.bam"]
)
def test_featurecounts_files_are_matched_to_samples(read, tmp_path, path):
    (tmp_path / "sheet.csv").write_text(SHEET)
    titles = ["Geneid", "Chr", "Start", "End", "Strand", "Length"]
    genes = [[f"G{n}", "1;1", "5;9", "7;20", "+;+", 15] for n in range(3)]
    text = "# Program:featureCounts v2\n" + gene_lines(titles, genes, [path.format(s) for s in SAMPLES])
    data = read(text, "counts.txt", response="sheet.csv")
    assert (data.features, data.X.tolist(), labels(data)) == (("G0", "G1", "G2"), X.tolist(), LABELS)


def test_a_file_name_that_only_starts_like_an_id_is_not_matched(read, tmp_path):
    (tmp_path / "sheet.csv").write_text(SHEET)
    text = gene_lines(["gene"], ["A", "B", "C"], ["S1_again.bam", *(f"{s}.bam" for s in SAMPLES[1:])])
    assert read(text, response="sheet.csv", samples_in="columns").X.tolist() == X[1:].tolist()


def test_htseq_counters_are_no_genes(read, tmp_path):
    (tmp_path / "sheet.csv").write_text(SHEET)
    data = read(gene_lines([""], [["A"], ["B"], ["__no_feature"]]), "counts.tsv", response="sheet.csv")
    assert (data.features, data.X.tolist(), labels(data)) == (("A", "B"), X[:, :2].tolist(), LABELS)


@pytest.mark.parametrize("name", ["t.tsv", "t.xlsx"])
def test_columns_that_describe_genes_are_no_samples(read, tmp_path, name):
    (tmp_path / "sheet.csv").write_text(SHEET)
    text = gene_lines(["probe", "gene_name", "Length"], [["p", "A", 10], ["q", "B", 20], ["p", "C", 30]])
    rows = pd.read_csv(io.StringIO(text), sep="\t")
    content = text if name == "t.tsv" else workbook([list(rows), *rows.to_numpy().tolist()])
    data = read(content, name, response="sheet.csv", samples_in="columns")
    assert (data.features, data.X.tolist(), labels(data)) == (("p", "q", "p (2)"), X.tolist(), LABELS)


def test_a_response_of_two_columns_with_a_blank_corner(read, tmp_path):
    pd.Series(LABELS, SAMPLES, name="y").to_csv(tmp_path / "sheet.csv")
    assert labels(read(gene_lines(["gene"], "ABC"), response="sheet.csv", samples_in="columns")) == LABELS


def test_a_test_file_may_have_its_own_response(read, clinic, tmp_path):
    table = clinic.assign(id=[f"S{n}" for n in range(60)]).set_index("id")
    for name, rows in (("a", table[:40]), ("b", table[40:])):
        rows.drop(columns="y").to_csv(tmp_path / f"{name}.csv")
        rows.y.to_csv(tmp_path / f"{name}-y.csv")
    keys = {"response": "a-y.csv", "test": "b.csv"}
    with pytest.raises(InputError, match="`test_response: FILE`"):
        read(None, "a.csv", **keys)
    assert labels(read(None, "a.csv", test_response="b-y.csv", **keys)) == clinic.y.tolist()
