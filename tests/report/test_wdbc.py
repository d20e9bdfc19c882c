from pathlib import Path

import pandas as pd
import yaml

import fsrun
from fsrun.report import contents

CONFIGS = Path(__file__).parents[2] / "configs"


def test_the_recovered_protocol_gives_the_papers_all_features_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "pictures", lambda *_: [])
    config = yaml.safe_load((CONFIGS / "wdbc.yaml").read_text("utf-8"))
    paper = pd.read_csv(CONFIGS / config["tables"][0]["published"], dtype=str)
    paper.query("selector == 'All Features' and classifier in ['SVM', 'KNN', 'LR']").to_csv(
        tmp_path / "paper.csv", index=False
    )
    config["tables"] = [{**config["tables"][0], "published": str(tmp_path / "paper.csv")}]
    config.update(selectors=config["selectors"][:1], classifiers=config["classifiers"][:3], figures=[])
    table = fsrun.run(config, tmp_path / "out", jobs=0).tables["table1-published"]
    marks = table.xs("Mark", axis=1, level=1).stack().value_counts()
    assert marks.to_dict() == {"matched": 29, "not possible": 7}
