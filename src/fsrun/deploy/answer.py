"""Find the method of a study's answer, for `fsrun fit`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from fsrun.analysis.prose.answer import answer_sentences
from fsrun.compute import Computation
from fsrun.config.load import Config, Loaded
from fsrun.errors import InputError
from fsrun.output_files import FilePath
from fsrun.report.ownership import Owner
from fsrun.runner.progress import Listener
from fsrun.runner.store import FILE_NAME


def method_of_answer(
    config: Config,
    loaded: Loaded,
    dataset: str,
    results: FilePath | None,
    progress: Listener,
    notes: list[str],
) -> str:
    """Works on a copy of the store, so the study's own folder stays as it is, and is never out of date."""
    with Computation(loaded, progress) as computation, TemporaryDirectory() as scratch, loaded.code.in_use():
        folder = Owner.of(config, computation.run).folder(None if results is None else Path(results))
        if (folder / FILE_NAME).is_file():
            shutil.copy(folder / FILE_NAME, scratch)
        study = computation.cells(Path(scratch))
    for answer in study.answers:
        if answer.series.data.name == dataset:
            headline, expected, *_ = answer_sentences(answer, ())
            notes += [
                *study.failure_notes,
                *([] if answer.estimate.beats_chance else [headline]),
                expected.replace("Its ", f"The answer is {answer.series.method.name}. Its ", 1),
            ]
            return answer.series.method.name
    raise InputError(" ".join(["no method finished, so the study has no answer.", *study.failure_notes]))
