"""The published methods by name, each with its paper's settings."""

from dataclasses import dataclass, replace
from typing import Literal

from schemas.training import Settings

TORCHVISION = "torchvision"  # as a source of weights: AlexNet's are not on the Hugging Face Hub
FEATURES = {
    "mobilenet": "mobilenetv1_100.ra4_e3600_r224_in1k",
    "vgg16": "vgg16.tv_in1k",
    "inception-v3": "inception_v3.tv_in1k",
    "densenet169": "densenet169.tv_in1k",
}
MOBILENET_WIDTHS = {"mobilenet": 1.0, "mobilenet-0.75": 0.75, "mobilenet-0.5": 0.5, "mobilenet-0.25": 0.25}
UNETS = {f"unet-{levels}x{width}": (levels, width) for levels in (4, 3) for width in (64, 32)}
CASCADE, CASCADE_PARTS = "cascade", ("mobilenet", "unet-4x32")


@dataclass(frozen=True)
class Method:
    task: Literal["pixels", "presence", "direction"]  # what it learns from a mask
    settings: Settings
    steps: int  # the paper's epochs, times its pictures, over its batch
    cracked_share: float | None  # of the patches in a batch. None: as they come
    variation: Literal["none", "mirrored", "varied"] = "none"
    backbone: str | None = None  # where its ImageNet weights come from
    is_forest: bool = False

    @property
    def is_classifier(self) -> bool:
        return self.task != "pixels"


# Luo and Guo. Their last experiment has 22,000 sound patches among 30,000.
PATCH_SETTINGS = Settings(loss="cost-sensitive", optimizer="adam", rate=1e-5, batch=200, patch_px=128, input_px=128)
PATCH_CLASSIFIER = Method("presence", PATCH_SETTINGS, 1000 * 30_000 // 200, 8 / 30, "varied")
TRANSFER = replace(PATCH_CLASSIFIER, settings=PATCH_SETTINGS.but(loss="cross-entropy"), cracked_share=1 / 8)
FOREST = replace(TRANSFER, steps=30_000 // 200, is_forest=True)  # it sees each patch once
UNET = Method("pixels", PATCH_SETTINGS.but(loss="dice", rate=1e-4, batch=8), 100 * 3840 // 8, 1.0, "mirrored")
# Meng, Zhu, Chen and Qu.
FCN_SETTINGS = Settings(loss="focal", optimizer="adam", rate=1e-4, batch=2, patch_px=256, input_px=256)
# SDNET's 256-pixel pictures hold no sound patch of 224 pixels beside a crack, so smaller ones are cut and enlarged.
VGG_SETTINGS = Settings(loss="cross-entropy", optimizer="sgd", rate=1e-4, batch=64, patch_px=128, input_px=224)
VGG = Method("presence", VGG_SETTINGS, 60 * 33_978 // 64, None, backbone=f"timm/{FEATURES['vgg16']}")

METHODS: dict[str, Method] = {
    **dict.fromkeys([*MOBILENET_WIDTHS, "shallow-resnet"], PATCH_CLASSIFIER),
    **{
        f"{name}-{head}": replace(method, backbone=f"timm/{weights}")
        for name, weights in FEATURES.items()
        for head, method in (("dense", TRANSFER), ("forest", FOREST))
    },
    **dict.fromkeys(UNETS, UNET),
    "dilated-fcn": Method("pixels", FCN_SETTINGS, 30 * 2000, 1 / 2, "mirrored", "timm/vgg19.tv_in1k"),
    "alexnet": replace(VGG, settings=VGG_SETTINGS.but(input_px=227), backbone=TORCHVISION),
    "vgg16": VGG,
    "vgg16-bn-prelu": Method("direction", VGG_SETTINGS.but(optimizer="adam", batch=32), 120 * 35_000 // 32, 4 / 5),
}
NAMES = (CASCADE, *METHODS)
