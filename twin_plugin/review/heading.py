"""What the report says of itself: the project, the inspector, a logo and the units."""

import base64
import io
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from PIL import Image, ImageOps

from schemas.errors import InputError
from schemas.review import LONGEST_NAME, Heading, Units

LOGO_PX = (900, 300)


def logo_of(path: Path) -> str:
    try:
        with Image.open(path, formats=("PNG", "JPEG", "WEBP", "BMP", "TIFF", "GIF")) as image:
            image.thumbnail((max(LOGO_PX),) * 2)
            logo, file = ImageOps.exif_transpose(image).convert("RGBA"), io.BytesIO()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is no picture that can be read"
        raise InputError(f"--logo {path}: {cause}. Give a PNG or JPEG file.") from None
    logo.thumbnail(LOGO_PX)
    logo.save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


@dataclass(frozen=True)
class Titling:
    """The options. One that is not given leaves what was stored."""

    project: str | None = None
    inspector: str | None = None
    logo: Path | None = None
    units: str | None = None

    def over(self, heading: Heading) -> Heading:
        if self.units not in (None, *get_args(Units)):
            raise InputError(f"--units {self.units} is not known. Use mm or in.")
        names = {"project": self.project, "inspector": self.inspector}
        given = {
            name: " ".join(t.encode(errors="replace").decode().split()) for name, t in names.items() if t is not None
        }
        for name in (name for name, text in given.items() if len(text) > LONGEST_NAME):
            raise InputError(f"--{name} is over {LONGEST_NAME} characters long. Shorten it.")
        return heading.but(
            **given, units=self.units or heading.units, logo=logo_of(self.logo) if self.logo else heading.logo
        )
