"""Which of two classes is the positive one, if the config does not say."""

import re
from collections.abc import Sequence

_YES = re.compile(r"\+?0*1(\.0)?|true|yes|y|\+|pos|positive|present")
_HEALTHY = re.compile(
    r"0(\.0)?|-1?|n"
    r"|.*\b(no|not|non\w*|none|never|without|free|false|neg|negative|absent|normal|healthy"
    r"|controls?|ctrl|hc|benign|adjacent|unaffected|uninfected|well"
    r"|living|alive|surviv(ed|ors?)|censored|wild ?type|wt|sham)\b.*"
)
_DISEASE = re.compile(
    r".*\b(tumou?rs?|cancer\w*|\w+omas?|malignant|metasta\w+|diseased?|cases?|patients?|sick|ill|affected"
    r"|infected|abnormal|dead|death|died|deceased|relapsed?|recurr\w+|progress\w+|event|positive|pos)\b.*"
)


def likely_positive(classes: Sequence[str], counts: Sequence[int]) -> int:
    """The one that says yes, else the disease, else the rarer one."""
    labels = [re.sub(r"(?<=[a-z]{2})(?=[A-Z])|_", " ", label).casefold() for label in classes]
    # F and B mean "false" and "benign" only beside T and M. Beside M, F is a sex.
    letters = "".join(sorted(labels))
    return min((0, 1), key=lambda n: (-_evidence(labels[n], letters), counts[n], classes[n].casefold()))


def _evidence(label: str, letters: str) -> int:
    if _YES.fullmatch(label):
        return 2
    if label in ("f", "b"):
        return -(letters in ("ft", "bm"))
    return -1 if _HEALTHY.fullmatch(label) else int(bool(_DISEASE.fullmatch(label)))
