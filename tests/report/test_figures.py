import fsrun


def test_an_empty_list_draws_nothing_and_removes_earlier_figures(tmp_path):
    config = {"dataset": "wdbc", "classifiers": ["nb"]}
    fsrun.run(config, tmp_path, jobs=0)
    assert (tmp_path / "figures" / "roc.png").exists()
    fsrun.run(config | {"figures": []}, tmp_path, jobs=0)
    assert not (tmp_path / "figures").exists()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<img" not in page
    assert "#figures" not in page
    assert 'id="tables"' in page
