"""A classifier that misbehaves on request. Tests copy it beside a config, as a plug-in."""

import os
import time
import warnings
from pathlib import Path

from sklearn.naive_bayes import GaussianNB


class Troubled(GaussianNB):
    def __init__(self, trouble="none", seconds=0.0, while_exists=None):
        super().__init__()
        self.trouble, self.seconds, self.while_exists = trouble, seconds, while_exists

    def fit(self, X, y):
        if self.while_exists is None or Path(self.while_exists).exists():
            time.sleep(self.seconds)
            if self.trouble == "raise":
                raise RuntimeError("it broke")
            if self.trouble == "die":
                os._exit(9)
            if self.trouble == "warn":
                warnings.warn("mind the gap", stacklevel=1)
        return super().fit(X, y)
