"""Time loading a 100 MB CSV file, with every check, against plain `pandas.read_csv`.

Then the same for a file of each other format, against the library that reads it. Needs the `spss` extra.

python benchmarks/loading.py [MEGABYTES]
"""

import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import arff
import numpy as np
import pandas as pd
import pyreadstat
from python_calamine import load_workbook
from scipy.io import loadmat, savemat
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from fsrun.data import DataSpec, load

BYTES_A_NUMBER = 8.4
TRIES = 2


def numbers(size, columns):
    rng = np.random.default_rng(0)
    rows = int(size / BYTES_A_NUMBER / columns)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(5)).add_prefix("x")
    return pd.concat([frame, pd.Series(rng.choice(["ill", "well"], rows), name="y")], axis=1)


def clinical(size):
    """A text id, five text columns, and 30 numbers of which 5% are missing."""
    rng = np.random.default_rng(1)
    frame = numbers(size * 0.87, 30)
    measured = frame.columns[:30]
    frame[measured] = frame[measured].mask(rng.random((len(frame), 30)) < 0.05)
    texts = {f"kind{n}": rng.choice(["low", "middle", "high"], len(frame)) for n in range(5)}
    return frame.assign(**texts, patient_id=[f"P{n:07d}" for n in range(len(frame))])


def cpu_seconds(work):
    times = []
    for _ in range(TRIES):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def compare(name, shape, path, library, **keys):
    plain = cpu_seconds(lambda: library(str(path)))
    ours = cpu_seconds(lambda: load(DataSpec(**{"path": path, "target": "y", **keys}), Path()))
    about = f"{name:13} {shape!s:15} {path.stat().st_size / 1e6:4.0f} MB"
    print(f"{about}  library {plain:5.2f} s  fsrun {ours:5.2f} s  {ours / plain:.2f}x", flush=True)


def csv_files(size, folder):
    path = folder / "table.csv"
    makers = {
        "numbers": partial(numbers, columns=100),
        "clinical": clinical,
        "wide": partial(numbers, columns=20_000),
    }
    for name, make in makers.items():
        frame = make(size)
        frame.to_csv(path, index=False)
        compare(name, frame.shape, path, pd.read_csv)


def other_tables(size, folder):
    frame = numbers(size, 100)
    X, y = frame.drop(columns="y"), (frame.y == "ill").to_numpy(int)
    rows = frame.to_csv(index=False, header=False)
    for name, suffix, kind in (("ARFF", "arff", "real"), ("KEEL", "dat", "real [-9, 9]")):
        header = "".join(f"@attribute {column} {kind}\n" for column in X) + "@attribute y {ill,well}\n"
        (folder / f"t.{suffix}").write_text(f"@relation t\n{header}@data\n{rows}")
        # The library cannot read KEEL's header, so it gets the same rows as ARFF.
        compare(
            name, frame.shape, folder / f"t.{suffix}", lambda _: arff.loads((folder / "t.arff").read_text())
        )
    dump_svmlight_file(X, y, str(folder / "t.svm"))
    compare("LIBSVM", frame.shape, folder / "t.svm", load_svmlight_file, target="label")
    savemat(folder / "t.mat", {"feat": X.to_numpy(), "y": y}, do_compression=True)
    compare("MATLAB", frame.shape, folder / "t.mat", loadmat)
    for name, suffix, kind in (("SPSS", "sav", "sav"), ("Stata", "dta", "dta"), ("SAS", "xpt", "xport")):
        getattr(pyreadstat, f"write_{kind}")(frame, folder / f"t.{suffix}")
        compare(name, frame.shape, folder / f"t.{suffix}", getattr(pyreadstat, f"read_{kind}"))
    part = frame[: len(frame) // 4]  # A workbook is slow to write.
    part.to_excel(folder / "t.xlsx", index=False)
    compare("Excel", part.shape, folder / "t.xlsx", first_sheet)


def first_sheet(path):
    return load_workbook(path).get_sheet_by_index(0, load_merged_cells=True).to_python()


def omics_files(size, folder):
    frame = numbers(size, 20_000).rename(lambda row: f"S{row}")
    frame.y.to_csv(folder / "classes.csv")
    genes, path = frame.drop(columns="y").T, folder / "genes.txt"
    place = {"Chr": 1, "Start": 5, "End": 9, "Strand": "+", "Length": 5}
    geo = '!Series_title\t"t"\n!series_matrix_table_begin\n'
    for name, above, title, descriptions, below in (
        ("GCT", f"#1.2\n{len(genes)}\t{len(frame)}\n", "NAME", {"Description": "na"}, ""),
        ("GEO", geo, "ID_REF", {}, "!series_matrix_table_end\n"),
        ("cBioPortal", "", "Hugo_Symbol", {"Entrez_Gene_Id": 1}, ""),
        ("featureCounts", "# Program:featureCounts\n", "Geneid", place, ""),
        ("HTSeq", "", "gene", {}, "__no_feature" + "\t0" * len(frame) + "\n"),
    ):
        table = pd.DataFrame(descriptions, index=genes.index).join(genes)
        path.write_text(above + table.to_csv(sep="\t", index_label=title, lineterminator="\n") + below)
        library = partial(pd.read_csv, sep="\t", skiprows=above.count("\n"))
        compare(name, frame.shape, path, library, response=folder / "classes.csv")


if __name__ == "__main__":
    size = 1e6 * float(sys.argv[1] if len(sys.argv) > 1 else 100)
    with TemporaryDirectory() as folder:
        csv_files(size, Path(folder))
        other_tables(size / 5, Path(folder))
        omics_files(size / 5, Path(folder))
