"""The paths that only `detect`, `train` and `evaluate` write."""

from pathlib import Path

from schemas.workspace import Workspace


class Workspace2D(Workspace):
    @property
    def marked_videos(self) -> Path:
        return self.root / "marked"

    @property
    def crack_times(self) -> Path:
        return self.root / "crack_times.csv"

    @property
    def heat_maps(self) -> Path:
        return self.root / "heat_maps"

    @property
    def confusion_matrix(self) -> Path:
        return self.root / "confusion_matrix.png"

    @property
    def training(self) -> Path:
        return self.root / "training.json"

    @property
    def folds(self) -> Path:
        return self.root / "folds.json"

    @property
    def evaluation_outputs(self) -> tuple[Path, ...]:
        return *super().evaluation_outputs, self.confusion_matrix

    @property
    def outputs(self) -> tuple[Path, ...]:
        others = (self.marked_videos, self.crack_times, self.heat_maps, self.training, self.folds)
        return *super().outputs, *others

    @property
    def classifier(self) -> "Workspace2D":
        """Of a cascade's first part."""
        return Workspace2D(self.root / "classifier")

    def fold(self, number: int) -> "Workspace2D":
        return Workspace2D(self.root / f"fold-{number}")
