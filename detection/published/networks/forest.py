"""A random forest as a head. scikit-learn grows it, and it is kept as plain numbers, since a pickle can run code."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from detection.published.networks.parts import extra
from schemas.arrays import Array

TREES, DEEPEST = 100, 64
TABLES = ("roots", "feature", "threshold", "branches", "shares")
LEAST_SHARE = 1e-3  # keeps the logarithm of a class without votes finite


def take_tables(forest: nn.Module, stored: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Their sizes are known only from the file."""
    for name in TABLES:
        setattr(forest, name, stored[prefix + name].clone())


class Forest(nn.Module):
    roots: Tensor
    feature: Tensor  # (nodes,) of all trees, one after another
    threshold: Tensor
    branches: Tensor  # (nodes, 2). A leaf leads to itself
    shares: Tensor  # (nodes, classes)

    def __init__(self) -> None:
        super().__init__()
        for name in TABLES:
            self.register_buffer(name, torch.zeros(0))
        self.register_load_state_dict_pre_hook(take_tables)

    def grow(self, features: Array, classes: Array, class_count: int) -> None:
        """From (n, features) and the (n,) class of each."""
        forest = extra("sklearn.ensemble").RandomForestClassifier(TREES, max_depth=DEEPEST, n_jobs=-1, random_state=0)
        trees = [tree.tree_ for tree in forest.fit(features, classes).estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees)])
        branches = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in trees])
        root_of, own = np.repeat(roots[:-1], np.diff(roots))[:, None], np.arange(roots[-1])[:, None]
        shares = np.zeros((roots[-1], class_count), np.float32)
        shares[:, forest.classes_] = np.vstack([tree.value[:, 0] for tree in trees])
        feature = np.concatenate([tree.feature for tree in trees]).clip(0)
        threshold = np.concatenate([tree.threshold for tree in trees]).astype(np.float32)
        tables = roots[:-1], feature, threshold, np.where(branches < 0, own, root_of + branches), shares
        self.load_state_dict(dict(zip(TABLES, map(torch.from_numpy, tables), strict=True)))

    def is_whole(self) -> bool:
        """Whether every node leads to one that there is."""
        return all(0 <= nodes.min() <= nodes.max() < len(self.shares) for nodes in (self.roots, self.branches))

    def descent(self, features: Tensor) -> Iterator[Tensor]:
        """The (n, trees) nodes that each patch has reached, level by level."""
        yield (nodes := self.roots.expand(len(features), -1))
        for _ in range(DEEPEST):
            is_above = features.flatten(1).gather(1, self.feature[nodes]) > self.threshold[nodes]
            yield (nodes := self.branches[nodes, is_above.long()])

    def credit(self, features: Tensor, towards: Tensor) -> Tensor:
        """How far the splits on each feature moved the votes for the classes that (n, classes) `towards` marks."""
        credit = torch.zeros_like(features.flatten(1), dtype=torch.float32)
        for before, after in pairwise(self.descent(features)):
            gain = ((self.shares[after] - self.shares[before]) * towards[:, None]).sum(2)
            credit.scatter_add_(1, self.feature[before], gain)
        return credit.view(features.shape)

    def forward(self, features: Tensor) -> Tensor:
        *_, leaves = self.descent(features)
        return self.shares[leaves].mean(1).clamp_min(LEAST_SHARE).log()
