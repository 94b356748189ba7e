import subprocess
import sys

import cv2
import pytest
import torch

import twin_plugin
from detection.evaluation.judging import is_near, line_of
from detection.inference import SHIPPED_WEIGHTS, evidence_of
from detection.segmentation.engine import PORTIONS, Engine
from detection.segmentation.model import read_model
from tests.pictures import cracked, labelled_folder, save_photo
from twin_plugin.jobs import network_workers

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def test_the_gpu_draws_the_masks_of_the_cpu(tmp_path):
    for seed, width_px in enumerate((0.4, 1.5, 30)):
        save_photo(tmp_path / f"in/{seed}.png", cracked(900, 1300, seed, width_px)[0])
    for device in ("cpu", "cuda"):
        twin_plugin.detect(tmp_path / "in", out=tmp_path / device, device=device)
    for seed in range(3):
        cpu, gpu = (cv2.imread(str(tmp_path / f"{name}/masks/{seed}.png.png"), 0) > 0 for name in ("cpu", "cuda"))
        assert (cpu & gpu).sum() > 0.9 * (cpu | gpu).sum() > 1000
        assert is_near(line_of(cpu), line_of(gpu), 2).mean() > 0.97


def test_a_small_gpu_takes_smaller_portions():
    photo, model = cracked(3000, 4000)[0], read_model(SHIPPED_WEIGHTS)
    engine, grey = Engine(model, torch.device("cuda")), cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    with_room = evidence_of(engine, photo, grey, model.calibration) > 128
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 1e8) / torch.cuda.mem_get_info()[1])
    try:
        without = evidence_of(engine, photo, grey, model.calibration) > 128
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert engine.portions.windows < PORTIONS["cuda"].windows
    assert engine.portions.tile_px < PORTIONS["cuda"].tile_px
    assert (with_room & without).sum() > 0.95 * (with_room | without).sum() > 1000


def test_many_photos_need_no_main_guard(tmp_path):
    count = network_workers.FEWEST_PROCESSES * network_workers.PHOTOS_A_PROCESS
    labelled_folder(tmp_path, range(count), (400, 400))
    script = f"import twin_plugin\ntwin_plugin.detect({str(tmp_path / 'images')!r}, out={str(tmp_path / 'out')!r})"
    (tmp_path / "script.py").write_text(script)
    subprocess.run([sys.executable, tmp_path / "script.py"], check=True)
    assert len(list((tmp_path / "out/overlays").iterdir())) == count


def test_training_goes_on_from_its_checkpoint(tmp_path):
    data = labelled_folder(tmp_path / "data", range(6))
    for steps in (20, 40):
        assert twin_plugin.train(data, out=tmp_path / "out", steps=steps, device="cuda").scores.line_f1 > 0.9
