"""The shipped detector's scores on the public sets, also made harder. Usage: detector_accuracy.py SHARED OUT"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import torch

import twin_plugin
from detection.evaluation.hardships import HARDSHIPS
from detection.evaluation.scores import confidence_bands, scores_of
from detection.evaluation.stage import judge_all
from detection.inference import Detector, engine_of
from detection.labelled.finding import find_samples
from detection.training.calibrating import SCOUT_LOGITS, lengths_scouted
from schemas.polylines import length_of
from schemas.runner import Runner

CRACKED = ("drone-formwork/val", *(f"{name}/test" for name in ("sdnet-walls", "masonry", "deepcrack", "crackforest")))
OTHERS = ("concrete-road/test", "ceramic/test", "no-cracks-buildings/test")
MADE_HARDER = ("drone-formwork/val", "sdnet-walls/test", "crackforest/test")
FACADE = "data/field-files/single-photos/dji-mavic-2-enterprise-facade.jpg"


def main(shared: Path, out: Path) -> None:
    sets = shared / "data/cracks"
    for name in CRACKED + OTHERS:
        twin_plugin.detect(sets / name / "images", out=out / name)
        scorer = [sys.executable, shared / "baselines/score_masks.py", out / name, sets / name]
        print(name, subprocess.check_output(scorer, text=True), end="", flush=True)
    [facade] = twin_plugin.detect(shared / FACADE, out=out / "facade").photos
    print("facade, px of line:", sum(length_of(np.array(b.points_px)) for c in facade.cracks for b in c.branches))

    torch.set_num_threads(1)
    detector, samples = Detector.open(), {name: find_samples([sets / name]) for name in CRACKED + OTHERS}
    engine, calibration = engine_of(detector), detector.calibration
    with ThreadPoolExecutor(2) as executor:
        judged = partial(judge_all, "", engine, calibration, runner=Runner(executor, 2))
        for name in MADE_HARDER:
            harder = {
                kind: scores_of(judged([*map(change, samples[name])])).line_f1 for kind, change in HARDSHIPS.items()
            }
            print(name, json.dumps(harder), flush=True)
        print(
            *confidence_bands(judged([sample for name in CRACKED[1:] + OTHERS for sample in samples[name]])), sep="\n"
        )
        reached_px = {
            name: sum(executor.map(partial(lengths_scouted, engine, calibration), samples[name])) for name in CRACKED
        }
        for name, lengths_px in (reached_px | {"all": sum(reached_px.values())}).items():
            lost = 1 - lengths_px[SCOUT_LOGITS.index(calibration.scout_logit)] / lengths_px[-1]
            print(f"{name}: the scout loses {lost:.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
