"""`cracks.csv`: one row for each crack."""

import csv
import io

from schemas.inspection import Crack, Inspection
from twin_plugin.exporters.bands import band_of

FIGURES = ("length_m", "max_width_mm", "max_width_sigma_mm", "width_below_mm")
COLUMNS = (
    "id",
    "host",
    "host_class",
    *FIGURES,
    "width_band",
    "confidence",
    "confirmed",
    "x",
    "y",
    "z",
    "photos",
    "ifc_guid",
    "host_guids",
)
FORMULA_STARTS = ("=", "+", "-", "@")


def as_text(value: str) -> str:
    """A spreadsheet would run a name that starts as a formula does."""
    return f"'{value}" if value.lstrip().startswith(FORMULA_STARTS) else value


def row_of(crack: Crack, hosts: dict[str, tuple[str, str]]) -> list[object]:
    name, ifc_class = hosts[crack.host_guids[0]] if crack.host_guids else ("", "")
    longest = max((branch.points_m for branch in crack.branches), key=len)
    return [
        *(crack.id, as_text(name), ifc_class),
        *(getattr(crack, figure) for figure in FIGURES),
        *(band_of(crack).name, crack.confidence, "yes" if crack.confirmed else "no"),
        *longest[len(longest) // 2],
        *(as_text(" | ".join(crack.photos)), crack.ifc_guid, as_text(" ".join(crack.host_guids))),
    ]


def schedule_csv(inspection: Inspection) -> bytes:
    hosts = {host.guid: (host.name or "", host.ifc_class) for host in inspection.hosts}
    table = io.StringIO()
    csv.writer(table).writerows([COLUMNS, *(row_of(crack, hosts) for crack in inspection.cracks)])
    return table.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents
