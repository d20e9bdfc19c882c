"""Labels that were merged because they differ only in spelling."""

from collections.abc import Iterable

from fsrun.data.advice import Undecided
from fsrun.data.reading.table import RawTable
from fsrun.data.reading.values import TRUTH
from fsrun.wording import quoted, quoted_list

COMMON_SHARE = 0.2  # A spelling with this share of a label's rows, and at least
COMMON_ROWS = 4  # this many, is more than a typing error.
LONGEST_SYMBOL = 3  # In so short a label, such as the genotype Aa, case often has a meaning.


def report_merged(table: RawTable, names: Iterable[str], notes: list[str], is_target: bool = False) -> None:
    """Note what was merged. Stop where letter case may tell two classes, or two short codes, apart."""
    merged = {name: [s for s in table.spellings(name).values() if len(s) > 1] for name in names}
    for name, labels in merged.items():
        for spellings in labels if table.options.match_case is None else ():
            least = max(COMMON_SHARE * spellings.total(), COMMON_ROWS)
            common = [text for text, n_rows in spellings.items() if n_rows >= least]
            folded = {text.casefold() for text in common}
            is_symbol = all(len(text) <= LONGEST_SYMBOL and text not in TRUTH for text in folded)
            if len(folded) < len(common) and (is_symbol or (is_target and not folded <= TRUTH.keys())):
                raise Undecided(
                    f"{table.source}: {quoted(name)} has the labels {quoted_list(common)}, which differ only "
                    "in letter case, and each is common.",
                    "Add `match_case: true` if they differ, or `match_case: false` if they are the same.",
                    {"match_case": is_symbol},
                )
    if names := [name for name in merged if merged[name]]:
        notes.append(
            f"Merged different spellings of a label in {quoted_list(names)}, such as "
            f"{quoted_list(merged[names[0]][0])} (see `match_case` and `recode`)."
        )
