"""A path that names many files."""

import pytest

import fsrun
from fsrun.config.load import load
from fsrun.errors import InputError


@pytest.fixture
def study(tmp_path, planted):
    """Writes the files, and loads a config in their folder. That is not the current folder."""
    folder = tmp_path / "study [1]"

    def load_with(dataset, *files):
        for number, file in enumerate(files):
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            table = planted.drop(columns="y").assign(**{f"class {number}": planted.y})
            table[: 100 + number].to_csv(folder / file, index=False, header=number != 1)
        (folder / "study.yaml").write_text(f"dataset: {dataset}\nclassifiers: [nb]\n")
        return load(folder / "study.yaml").datasets

    return load_with


def test_each_file_is_a_data_set_whose_last_column_is_the_target(study):
    ignored = ["data/.hidden.csv", "data/~$open.csv", "data/folder.csv/x.txt"]
    found = study("data/*.csv", "data/Zoo.csv", "data/heart.csv", "data/Iris.csv", *ignored)
    assert [(data.name, len(data.y), data.target) for data in found] == [
        ("heart", 101, "column 13"),
        ("Iris", 102, "class 2"),
        ("Zoo", 100, "class 0"),
    ]
    assert all("The last column is the target." in data.notes for data in found)


def test_other_keys_apply_to_every_file(study):
    found = study("{path: '**/?.csv', target: last, label: raw, drop: [x1]}", "a.csv", "b.tsv", "x/y/c.csv")
    assert [(data.name, len(data.features)) for data in found] == [("raw a", 11), ("raw c", 11)]


@pytest.mark.parametrize("name", ["a[1]", "a*"])
def test_a_real_file_is_no_pattern(study, name):
    found = study(f"{{path: '{name}.csv', target: last}}", f"{name}.csv", "a1.csv")
    assert [data.name for data in found] == [name]


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("a/*.tsv", r"line 1: dataset: no file matches 'a/\*.tsv' in .*study \[1\]"),
        ("'*/x.csv'", "a/x.csv and b/x.csv would both be called 'x'"),
        ("[a/*.csv, b/*.csv]", "'x' is listed twice"),
        ("{path: a/*.csv, target: class 0}", "a/z.csv: unknown target column"),
        ("{path: a/*.csv, target: last, test: b/x.csv}", "`test` goes with one file"),
        ("*.csv", "Put quotes around"),
    ],
)
def test_errors_name_the_cause(study, dataset, message):
    with pytest.raises(InputError, match=message):
        study(dataset, "a/x.csv", "b/x.csv", "a/z.csv")


def test_the_file_whose_last_column_is_no_class_is_named(study, tmp_path, planted):
    study("a*.csv", "a1.csv")
    planted[["x1", "x2"]].to_csv(tmp_path / "study [1]" / "a2.csv", index=False)
    with pytest.raises(InputError, match="a2: 'nb' predicts classes"):
        study("a*.csv")


def test_init_says_how_to_study_many_files(tmp_path):
    (tmp_path / "a.csv").touch()
    with pytest.raises(InputError, match=r"one file, such as .*a\.csv.*as the `path`"):
        fsrun.init(tmp_path / "*.csv", "last")
