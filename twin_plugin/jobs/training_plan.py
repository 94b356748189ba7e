"""What `train` is asked for, and whether its options go together."""

from dataclasses import dataclass, replace
from pathlib import Path

from detection.inference import weights_of
from detection.published.catalogue import CASCADE, CASCADE_PARTS, NAMES, Method
from detection.published.choices import Choices, chosen
from detection.segmentation.files import holds_method
from schemas.errors import InputError


@dataclass(frozen=True)
class Plan:
    start: str  # as --model
    from_scratch: bool
    steps: int | None
    folds: int | None
    choices: Choices

    @property
    def method(self) -> Method:
        return chosen(self.start, self.choices, self.steps, self.from_scratch)

    @property
    def inputs(self) -> list[Path]:
        start = self.choices.backbone if self.start in NAMES else weights_of(self.start)
        return [Path(path) for path in (start, self.choices.classifier) if path]

    def cascade(self, classifier: Path) -> tuple["Plan", "Plan"]:
        """Its two parts. A loss is for the U-Net, and an input size for the classifier."""
        first = replace(self, start=CASCADE_PARTS[0], choices=replace(self.choices, loss=None))
        choices = replace(self.choices, input_px=None, classifier=classifier)
        return first, replace(self, start=CASCADE_PARTS[1], choices=choices)

    def check(self) -> None:
        if self.steps is not None and self.steps < 1:
            raise InputError(f"--steps {self.steps} trains nothing. Give a number above zero, or leave it out.")
        if self.folds is not None and self.folds < 2:
            raise InputError(f"--folds {self.folds} leaves nothing to check on. Give 2 or more, or leave it out.")
        if self.start == CASCADE:
            for part in self.cascade(Path()):
                part.check()
        elif self.start in NAMES:
            chosen(self.start, self.choices, self.steps, self.from_scratch)
        elif self.start != "default" and not Path(self.start).is_file():
            raise InputError(f"--model {self.start} is no file, nor 'default' or one of {', '.join(NAMES)}.")
        elif option := next(self.choices.given(), None):
            raise InputError(f"{option} is for the published methods. Leave it out, or name one with --model.")
        elif self.from_scratch and self.start != "default":
            raise InputError(f"--from-scratch would not use --model {self.start}. Leave one of them out.")
        elif holds_method(weights_of(self.start)):
            raise InputError(
                f"{self.start} is a published method, which starts from its name. "
                "To train it further, repeat its command with more --steps or --minutes."
            )
