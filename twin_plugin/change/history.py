"""The earlier inspection, from `--previous`, from the cracks that the model holds, or from both."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from schemas.arrays import affine, transformed
from schemas.errors import InputError
from schemas.inspection import Crack, Inspection
from schemas.workspace import Workspace
from twin_plugin.change.earlier import Earlier, read_earlier
from twin_plugin.change.registration import Registration
from twin_plugin.change.revisit import Revisit
from twin_plugin.model.held import Held, moved_crack

MOVED_M = 0.01


def knows_all_of(inspection: Inspection, other: Inspection) -> bool:
    """Whether it has each of the other's cracks, and every time that one was seen."""
    own, merged = {c.ifc_guid: c for c in inspection.cracks}, {name for c in inspection.cracks for name in c.merged_ids}
    return all(
        all(past in own[crack.ifc_guid].history for past in crack.history if past.change != "not_seen")
        if crack.ifc_guid in own
        else crack.id in merged
        for crack in other.cracks
        if crack.review.status != "rejected"
    )


def beside(model: Path, held: Held, out: Workspace) -> Earlier | None:
    """The inspection that wrote the model, if the model is still in its folder: that knows what the photos showed."""
    with suppress(InputError):
        earlier = read_earlier(model.parent, out)
        if earlier.inspection.structure_id == held.inspection.structure_id and knows_all_of(
            earlier.inspection, held.inspection
        ):
            return earlier if knows_all_of(held.inspection, earlier.inspection) else None
    return None


def as_the_model_lies(previous: Earlier, own: Inspection) -> Earlier:
    """The owner may have moved the model since, with its cracks."""
    before, held = previous.inspection, {crack.ifc_guid: crack for crack in own.cracks}
    pairs = [(c, held[c.ifc_guid]) for c in before.cracks if c.ifc_guid in held and is_same_line(c, held[c.ifc_guid])]
    if before.frame.kind != "model" or not pairs:
        return previous
    source, target = (np.vstack([crack.points_m for crack in side]) for side in zip(*pairs, strict=True))
    if np.median(np.linalg.norm(source - target, axis=1)) < MOVED_M:
        return previous
    turn = Rotation.align_vectors(target - target.mean(axis=0), source - source.mean(axis=0))[0].as_matrix()
    motion = affine(turn, target.mean(axis=0) - turn @ source.mean(axis=0))
    frame = before.frame.around(target.mean(axis=0))
    local = affine(turn, transformed(motion, np.array(before.frame.origin_m)) - frame.origin_m)
    marks = {name: [moved_crack(own, motion) for own in getattr(before, name)] for name in ("cracks", "defects")}
    moved = before.model_copy(update={"frame": frame, **marks})
    left = previous.left.moved(Registration("frame", local, 0)) if previous.has_revisit else None
    return Earlier.of(previous.folder, moved, left, is_held=True)


def is_same_line(one: Crack, other: Crack) -> bool:
    return [branch.width_mm for branch in one.branches] == [branch.width_mm for branch in other.branches]


def with_held(previous: Earlier | None, model: Path, held: Held, out: Workspace) -> Earlier | None:
    """No crack of either is lost: one of the two must know all that the other does."""
    own = held.inspection
    if (previous := previous or beside(model, held, out)) is None:
        return Earlier.of(model, own, None, is_held=True) if own.marks else None
    previous = as_the_model_lies(previous, own)
    before, is_same = previous.inspection, previous.inspection.structure_id == own.structure_id
    if is_same and before.frame.kind == held.written_in.kind == "local":  # the model was made in that very frame
        before = before.model_copy(update={"frame": before.frame.model_copy(update={"kind": "model"})})
        previous = replace(previous, inspection=before, is_held=True)
    if knows_all_of(before, own):
        return previous
    if not knows_all_of(own, before):
        raise InputError(
            f"{model} and {previous.folder} each hold cracks or findings that the other lacks. "
            "Give --ifc the model.ifc of that inspection or of a later one, or leave --previous out."
        )
    left: Revisit | None = previous.left if is_same and previous.has_revisit and before.frame.kind == "model" else None
    return Earlier.of(model, own.model_copy(update={"frame": before.frame}) if left else own, left, is_held=True)
