"""A photo to its evidence of cracks: the scout reads all of it, and the full network what may be cracked."""

from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import EntryPoint
from pathlib import Path

import cv2
import numpy as np
import torch

from detection.lines.confidence import EVEN_EVIDENCE, Calibration
from detection.published.catalogue import NAMES
from detection.published.engine import PatchEngine
from detection.published.stored import read_trained
from detection.segmentation.devices import choose_device, known_device
from detection.segmentation.engine import Engine
from detection.segmentation.files import holds_method
from detection.segmentation.foreign import ForeignEngine, loaded
from detection.segmentation.model import read_model
from detection.segmentation.scout import CELL_PX
from detection.segmentation.wide_cracks import REDUCTION, dark_bands, reduced, wide_parts
from detection.segmentation.windows import cell_peaks, cut, scaled, windows_over
from schemas.arrays import Array
from schemas.errors import InputError
from schemas.plugins import DETECTORS, offered
from schemas.workspace import digest_of, key_of

SHIPPED_WEIGHTS = Path(__file__).parent / "weights" / "cracknet.safetensors"
LEAST_SUSPICION = 4.0  # logits above the threshold, summed over a patch of cells
OBVIOUS_LOGIT = 3.5  # of the scout

AnyEngine = Engine | PatchEngine | ForeignEngine


@dataclass(frozen=True)
class Detector:
    """A choice of weights and device. It is small, so it can be sent to workers that load the networks once."""

    weights: Path | str  # or the name under which a package offers them, or a function
    digest: str
    device: str
    is_classifier: bool = False

    @classmethod
    def open(cls, model: str | Path = "default", device: str = "auto", *, runs_here: bool = True) -> "Detector":
        """The weights are checked at once. For other machines, the device is left for each to choose."""
        chosen = choose_device(device).type if runs_here else known_device(device)
        weights, digest = str(model) if str(model) in offered(DETECTORS) else weights_of(model), digest_for(model)
        engine = loaded_engine(weights, digest, chosen if runs_here else "cpu")
        return cls(weights, digest, chosen, classifier_alone(engine) is not None)

    @property
    def file(self) -> Path | None:
        return self.weights if isinstance(self.weights, Path) else None

    @property
    def calibration(self) -> Calibration:
        return engine_of(self).calibration

    @property
    def classifier(self) -> PatchEngine | None:
        return classifier_alone(engine_of(self))

    def check_outlines(self) -> None:
        if self.is_classifier:
            raise InputError(
                f"{self.weights} is a classifier. It says which patches are cracked, but not where a crack runs, "
                "and an inspection needs the line to place and measure it. Use it in 'cracktwin detect', or put it "
                f"before a segmenter: cracktwin train DATA --model unet-4x32 --classifier {self.weights}"
            )

    def evidence(self, photo: Array, grey: Array) -> Array:
        return evidence_of(engine_of(self), photo, grey, self.calibration)


def classifier_alone(engine: AnyEngine) -> PatchEngine | None:
    """The engine, if it outlines nothing."""
    return engine if isinstance(engine, PatchEngine) and not engine.card.segmenter else None


def weights_of(model: str | Path) -> Path:
    weights = loaded(entry) if (entry := offered(DETECTORS).get(str(model))) else Path(model)
    if not isinstance(weights, Path):
        raise InputError(f"--model {model} is another package's function, with no network of ours. Name another.")
    if model in NAMES and not weights.is_file():
        raise InputError(
            f"--model {model} comes with no weights. Run 'cracktwin train DATA --model {model} --out DIR', "
            "then name DIR/model.safetensors."
        )
    if not weights.is_file():
        raise InputError(f"--model {model} is neither 'default' nor a file. Name a .safetensors file of weights.")
    return weights


def function_named(model: str | Path) -> EntryPoint | None:
    return entry if (entry := offered(DETECTORS).get(str(model))) and callable(loaded(entry)) else None


def digest_for(model: str | Path) -> str:
    if entry := function_named(model):
        return key_of(entry.value, entry.dist and entry.dist.version)
    return digest_of(weights_of(model))


@lru_cache(maxsize=2)
def loaded_engine(weights: Path | str, digest: str, device: str) -> AnyEngine:
    """A name is looked up where it is used, which may be on another machine."""
    if (isinstance(weights, str) and weights not in offered(DETECTORS)) or digest_for(weights) != digest:
        raise InputError(f"--model {weights} has changed, or is not the same on every worker. Install it anew on each.")
    if entry := function_named(weights):
        return ForeignEngine(entry, choose_device(device).type)
    return engine_from(weights_of(weights), choose_device(device))


def engine_of(detector: Detector) -> AnyEngine:
    return loaded_engine(detector.weights, detector.digest, detector.device)


def engine_from(weights: Path, device: torch.device) -> AnyEngine:
    return PatchEngine(read_trained(weights), device) if holds_method(weights) else Engine(read_model(weights), device)


def followed(engine: Engine, photo: Array, wanted: Array, obvious: Array, settled: Array | None = None) -> Array:
    """The evidence in the wanted cells, and wherever a crack leads from there. Elsewhere it is zero.

    No window is spent on the `settled` cells.
    """
    wanted, done = wanted.copy(), np.zeros_like(wanted) if settled is None else settled.copy()
    evidence = np.zeros(CELL_PX * np.array(wanted.shape), np.uint8)
    while windows := list(windows_over(wanted & ~done, obvious, engine.portions.window_cells)):
        pixels = [cut(photo, scaled(window, CELL_PX)) for window, _ in windows]
        for (window, core), found in zip(windows, engine.outline(pixels), strict=True):
            inner = tuple(slice(c.start - w.start, c.stop - w.start) for c, w in zip(core, window, strict=True))
            kept = evidence[scaled(core, CELL_PX)]
            np.maximum(kept, found[scaled(inner, CELL_PX)], out=kept)
            wanted[window] |= cell_peaks(found, wanted[window].shape) > EVEN_EVIDENCE
            done[core] = True
    return evidence[: photo.shape[0], : photo.shape[1]]


def suspect(logits: Array, least_logit: float) -> Array:
    """The patches of likely cells that add up to enough. The full network follows a crack on from any one."""
    above = logits - least_logit
    patch_of = cv2.connectedComponents((above > 0).view(np.uint8))[1]
    return (np.bincount(patch_of.ravel(), above.ravel()) > LEAST_SUSPICION)[patch_of] & (above > 0)


def wide_evidence(engine: Engine, photo: Array, grey: Array, calibration: Calibration) -> Array | None:
    """At the reduced size. None where there is no wide crack."""
    if min(grey.shape) < REDUCTION * CELL_PX:
        return None
    small = reduced(grey)
    logits = engine.scout(small)
    dark = dark_bands(small, logits.shape)
    wanted = suspect(logits, calibration.scout_logit) & dark
    if not wanted.any():
        return None
    wide = wide_parts(followed(engine, reduced(photo), wanted, logits > OBVIOUS_LOGIT, settled=~dark))
    return wide if wide.any() else None


def evidence_of(engine: AnyEngine, photo: Array, grey: Array, calibration: Calibration) -> Array:
    """(h, w) uint8 of an (h, w, 3) uint8 RGB photo and its grey values."""
    if not isinstance(engine, Engine):
        return engine.evidence(photo)
    logits = engine.scout(grey)
    evidence = followed(engine, photo, suspect(logits, calibration.scout_logit), logits > OBVIOUS_LOGIT)
    if (wide := wide_evidence(engine, photo, grey, calibration)) is not None:
        np.maximum(evidence, cv2.resize(wide, grey.shape[::-1]), out=evidence)
    return evidence
