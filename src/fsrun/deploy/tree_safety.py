"""skops vouches for types, not contents, and scikit-learn follows a tree's indices without checking them."""

import io
import pickle
from typing import Any

import numpy as np
from sklearn.tree import BaseDecisionTree

from fsrun.private_apis import TREE_LEAF, rebuild_neighbour_index


def secure_indices(estimator: Any) -> None:
    """Refuse a decision tree that points outside itself, and build each tree of neighbours anew."""
    _Visitor(io.BytesIO()).dump(estimator)


class _Visitor(pickle.Pickler):
    """Pickling is the one walk that reaches every nested object."""

    def reducer_override(self, part: Any) -> Any:
        if isinstance(part, BaseDecisionTree) and hasattr(part, "tree_"):
            _check_tree(part.tree_, part.n_features_in_)
        rebuild_neighbour_index(part)
        return NotImplemented


def _check_tree(tree: Any, n_features: int) -> None:
    if 0 < tree.node_count <= tree.capacity:
        forks = np.flatnonzero(tree.children_left != TREE_LEAF)
        children = np.stack([tree.children_left, tree.children_right])[:, forks]
        features = tree.feature[forks]
        inside = (forks < children) & (children < tree.node_count) & (features >= 0) & (features < n_features)
        if inside.all():
            return
    raise ValueError("a decision tree in it is damaged")
