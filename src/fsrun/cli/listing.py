"""`fsrun list`."""

import typer


def list_names() -> None:
    """Show what can be named in a config."""
    from tabulate import tabulate

    from fsrun.config.examples import example_names
    from fsrun.config.outputs import MEASURES
    from fsrun.data import BUILT_IN
    from fsrun.metrics import ALIASES, METRICS
    from fsrun.models.registry import MODELS
    from fsrun.selection.registry import SELECTORS

    sections: dict[str, list[tuple[str, ...]]] = {
        "Data sets": [(name, source.description) for name, source in BUILT_IN.items()],
        "Selectors (or the import path of a search or selector class)": [
            (name, kind.description, ", ".join(kind.option_types())) for name, kind in SELECTORS.items()
        ],
        "Classifiers (or the import path of an estimator class)": [
            (
                name,
                model.label,
                "classes or numbers" if model.regressor else "classes",
                f"needs the '{model.extra}' extra" if model.extra else "",
            )
            for name, model in MODELS.items()
        ],
        "Metrics": [
            *((task, " ".join(metrics)) for task, metrics in METRICS.items()),
            ("aliases", ", ".join(f"{alias} = {name}" for alias, name in ALIASES.items())),
            ("in tables", " ".join(MEASURES)),
        ],
        "Examples (fsrun init --example NAME)": [(" ".join(example_names()),)],
    }
    for title, rows in sections.items():
        lines = tabulate(rows, tablefmt="plain").splitlines()
        typer.echo("\n  ".join([title, *lines]) + "\n")
