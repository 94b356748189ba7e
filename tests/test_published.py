"""The published networks and losses: their sizes, their starting weights, and that each learns."""

from functools import partial

import numpy as np
import pytest
import timm
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional
from torchvision.models import vgg

from detection.published.building import network_of, started
from detection.published.catalogue import FEATURES, METHODS, UNETS
from detection.published.fitting import is_still_rising, named_loss
from detection.published.networks.fcn import preprocessed
from detection.published.networks.forest import Forest
from detection.published.networks.parts import extra, he_initialise
from detection.published.passes import logits_for
from detection.published.patches import CLASSES, UNCLEAR, classes_of, grid_of
from detection.training.learner import Learner
from detection.training.losses import NAMED_LOSSES
from schemas.errors import InputError
from schemas.training import Check, Spent
from tests.pictures import concrete, mask_along, with_line

CPU = torch.device("cpu")


def weights_in(name, classes=2):
    with torch.device("meta"):
        return sum(
            weights.numel() for weights in network_of(name, classes, METHODS[name].settings.input_px).parameters()
        )


def test_the_networks_have_the_papers_sizes():
    assert [weights_in(name) for name in UNETS] == [31_032_837, 7_760_645, 7_698_437, 1_926_149]
    millions = {"mobilenet": 4.2, "mobilenet-0.75": 2.6, "mobilenet-0.5": 1.3, "mobilenet-0.25": 0.5}
    millions |= {"shallow-resnet": 3.9, "vgg16-dense": 16.8, "inception-v3-dense": 23.9, "mobilenet-dense": 7.4}
    assert {name: round(weights_in(name) / 1e6, 1) for name in millions} == millions
    assert round(weights_in("vgg16", 1000) / 1e6) == 138


def tiny_set(side):
    """Two sound patches, and two with a crack."""
    lines = [np.array([[0, 0.3], [1, 0.6]]) * side, np.array([[0.7, 0], [0.4, 1]]) * side]
    sound = [np.repeat(concrete(side, side, seed)[..., None], 3, 2).astype(np.uint8) for seed in (0, 1)]
    photos = np.array(sound + [with_line(concrete(side, side, 2), line, 5) for line in lines])
    return photos, np.array([np.zeros((side, side), np.uint8)] * 2 + [mask_along(line, side, side) for line in lines])


def learns(network, photos, targets, loss, rate, is_right):
    learner = Learner(network, {network: rate}, partial(named_loss, loss), CPU, "adam")
    for step in range(80):
        if step % 2 == 0 and is_right(logits_for(network.eval(), photos, CPU)):
            return step > 0
        network.train()
        learner.learn(1, torch.from_numpy(photos), torch.from_numpy(targets))
    return False


def settled(network):
    """Normalisations that follow the last batch at once: their averages would take hundreds of steps."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    return network


@pytest.mark.parametrize(
    ("name", "loss", "rate"),
    [
        ("unet-4x64", "dice", 1e-4),
        ("unet-4x32", "tversky", 3e-4),
        ("unet-3x64", "focal-tversky", 3e-4),
        ("unet-3x32", "cross-entropy", 5e-4),
        ("dilated-fcn", "focal", 3e-3),
    ],
)
def test_a_segmenter_learns_a_tiny_set(name, loss, rate):
    photos, masks = (part[2:] for part in tiny_set(32))

    def is_right(logits):
        found = logits[:, 0].numpy() > 0
        return 2 * (found & (masks > 0)).sum() > 0.75 * (found.sum() + (masks > 0).sum())

    assert learns(settled(started(name, 2, 32, None)), photos, masks, loss, rate, is_right)


def is_classed(logits):
    return bool((logits.softmax(1)[range(4), [0, 0, 1, 1]] > 0.7).all())


ONE_HOT = 255 * np.eye(2, dtype=np.uint8)[[0, 0, 1, 1]]


@pytest.mark.parametrize(
    ("name", "side", "rate"),
    [
        *((f"mobilenet{width}", 64, 3e-4) for width in ("", "-0.75", "-0.5", "-0.25")),
        ("shallow-resnet", 32, 3e-4),
        ("alexnet", 64, 3e-5),
        ("vgg16-bn-prelu", 32, 1e-4),
    ],
)
def test_a_classifier_learns_a_tiny_set(name, side, rate):
    network = settled(started(name, 2, side, None))
    assert learns(network, tiny_set(side)[0], ONE_HOT, METHODS[name].settings.loss, rate, is_classed)


@pytest.mark.parametrize("name", FEATURES)
def test_both_heads_learn_on_features_that_stay_as_they_are(name):
    torch.manual_seed(0)
    side = 75 if name == "inception-v3" else 32
    photos, network = tiny_set(side)[0], network_of(f"{name}-dense", 2, side)
    if name == "vgg16":
        he_initialise(network.features)
    settled(network.features.backbone).train()
    logits_for(network, photos, CPU)  # random weights need statistics of their own
    network.features.backbone.eval()
    before = logits_for(network.features, photos, CPU)
    assert learns(network, photos, ONE_HOT, "cross-entropy", 1e-3, is_classed)
    assert torch.equal(before, logits_for(network.features, photos, CPU))
    network.classifier = Forest()
    network.classifier.grow(before.flatten(1).repeat(3, 1).numpy(), np.tile([0, 0, 1, 1], 3), 2)
    assert is_classed(logits_for(network, photos, CPU))


def test_the_stored_forest_votes_as_scikit_learn_s_and_credits_the_telling_feature():
    features = np.random.default_rng(0).normal(size=(200, 6)).astype(np.float32)
    classes, forest = 2 * (features[:, 4] > 0), Forest()
    forest.grow(features[:100], classes[:100], 3)
    theirs = extra("sklearn.ensemble").RandomForestClassifier(random_state=0).fit(features[:100], classes[:100])
    unseen = torch.from_numpy(features[100:])
    assert forest(unseen).exp()[:, [0, 2]].numpy() == pytest.approx(theirs.predict_proba(features[100:]), abs=0.002)
    assert forest.credit(unseen, torch.eye(3)[classes[100:]]).sum(0).argmax() == 4


@pytest.mark.parametrize("layout", ["D", "E"])
def test_the_fcn_starts_as_the_vgg_that_it_is_given(layout):
    torch.manual_seed(0)
    features, network = vgg.make_layers(vgg.cfgs[layout]), network_of("dilated-fcn", 2, 32)
    for layer in (layer for layer in features if isinstance(layer, nn.Conv2d)):
        nn.init.kaiming_normal_(layer.weight)
    network.start_from({f"features.{name}": value for name, value in features.state_dict().items()})
    ours = preprocessed(torch.from_numpy(tiny_set(32)[0]).permute(0, 3, 1, 2))
    assert ours[3, 1].mean() == pytest.approx(5 / 32, abs=0.05)  # the binarised crack
    theirs = features[: {"D": 24, "E": 28}[layout]](ours[:, :1].expand(-1, 3, -1, -1))
    for stage in network.stages:
        ours = functional.max_pool2d(stage(ours), 2)
    assert torch.allclose(ours, theirs, atol=1e-3)


def test_a_backbone_takes_timm_s_file_and_refuses_another_network_s(tmp_path):
    theirs, path = timm.create_model(FEATURES["mobilenet"]).state_dict(), str(tmp_path / "weights.safetensors")
    save_file(theirs, path)
    assert torch.equal(
        started("mobilenet-dense", 2, 32, path).features.backbone.conv_stem.weight, theirs["conv_stem.weight"]
    )
    with pytest.raises(InputError, match="of another network"):
        started("dilated-fcn", 2, 32, path)
    with pytest.raises(InputError, match=r"absent\.safetensors cannot be had"):
        started("mobilenet-dense", 2, 32, str(tmp_path / "absent.safetensors"))


def test_vgg16_takes_its_dense_layers_from_timm_s_convolutions():
    with torch.device("meta"):
        theirs, network = timm.create_model(FEATURES["vgg16"]).state_dict(), network_of("vgg16", 2, 224)
    network.to_empty(device="cpu")
    network.start_from(
        {name: torch.tensor(float(at)).expand(value.shape) for at, (name, value) in enumerate(theirs.items())}
    )
    assert [float(weights.detach().flatten()[-1]) for weights in network.parameters()][:-2] == [*range(30)]


def test_losses_worked_by_hand():
    target = torch.tensor([1.0] * 400 + [0.0] * 600).view(1, 1, 1, -1)
    logits = 30 * (2 * torch.tensor([1.0] * 200 + [0.0] * 700 + [1.0] * 100).view_as(target) - 1)
    tversky = 1 - 200 / (200 + 0.7 * 200 + 0.3 * 100)
    losses = [float(NAMED_LOSSES[name](logits, target)) for name in ("dice", "tversky", "focal-tversky")]
    assert losses == pytest.approx([1 - 400 / 700, tversky, tversky**0.75], abs=0.002)
    even = torch.zeros_like(target)
    assert NAMED_LOSSES["cross-entropy"](even, target) == pytest.approx(np.log(2))
    assert NAMED_LOSSES["focal"](even, target) == pytest.approx((0.4 * 0.25 + 0.6 * 0.75) * np.log(2) / 4)
    sound, cracked = (NAMED_LOSSES["cost-sensitive"](torch.zeros(1, 2), row.view(1, 1, 2)) for row in torch.eye(2))
    assert (sound, cracked) == pytest.approx((np.log(2) / 2, 10 * np.log(2) / 2))


@pytest.mark.parametrize("shape", [(128, 256), (300, 129), (40, 500)])
def test_the_grid_covers_every_pixel_with_whole_patches(shape):
    covered, areas = np.zeros(shape, bool), grid_of(shape, 128)
    for area in areas:
        covered[area] = True
        assert covered[area].shape == tuple(min(128, side) for side in shape)
    assert covered.all()
    assert len(areas) == np.prod(np.ceil(np.divide(shape, 128)))


def test_directions_are_derived_from_a_mask():
    lines = {
        "horizontal": [[0, 30], [63, 40]],
        "vertical": [[30, 0], [20, 63]],
        "diagonal": [[0, 60], [63, 10]],
        "mixed": [[0, 20], [40, 20], [40, 63], [40, 0]],
    }
    masks = [mask_along(np.array(line), 64, 64) for line in ([[-9, -9], [-8, -8]], *lines.values(), [[0, 4], [4, 0]])]
    found = [classes_of(mask, grid_of((64, 64), 64), "direction")[0] for mask in masks]
    assert [CLASSES["direction"][number] for number in found[:-1]] == ["sound", *lines]
    assert found[-1] == UNCLEAR


def test_a_run_is_undertrained_while_its_last_quarter_gains():
    def checks(*f1s):
        return [
            Check(spent=Spent(steps=step), training_loss=1, validation_loss=1, validation_f1=f1)
            for step, f1 in enumerate(f1s, start=1)
        ]

    assert is_still_rising(checks(0.2, 0.5, 0.6, 0.7))
    assert not is_still_rising(checks(0.2, 0.7, 0.6, 0.7))
