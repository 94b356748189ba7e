import pytest
from hypothesis import given
from hypothesis import strategies as st

from schemas.control import cells_of, read_control, read_rows
from schemas.errors import InputError
from tests.helpers import stated_photo

PHOTOS = [stated_photo("a.JPG"), stated_photo("pier 2/b é.JPG")]
ROWS = [(f"{x}.5", "2.25", "-1.0", f"{100 * x}.0", "7.5", photo.name, f"p{x}") for x in (1, 2, 3) for photo in PHOTOS]


def text_of(separator=" ", head="EPSG:32632\n", cell=str):
    return head + "".join(separator.join(map(cell, row)) + "\n" for row in ROWS)


def read(tmp_path, content, photos=PHOTOS):
    path = tmp_path / "gcp_list.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_control(path, photos)


def decimal_comma(cell):
    return cell if "JPG" in cell else cell.replace(".", ",")


@pytest.mark.parametrize(
    "content",
    [
        text_of(),
        text_of("\t", "WGS84 UTM 32N\t\n"),
        text_of(",", "EPSG:32632,,,,,,\nx,y,z,px,py,photo,name\n"),
        text_of(", "),
        text_of(";", cell=decimal_comma),
        text_of(",", cell=lambda cell: f'"{decimal_comma(cell)}"'),
        text_of(head="Survey of 3 May 2026\n\n# a comment\nepsg:32632\n\n"),
        text_of(head="+proj=utm +zone=32 +datum=WGS84 +units=m +no_defs\n"),
        text_of().replace("JPG", "jpg").replace("pier 2/", "C:\\flights\\Pier 2\\"),
        text_of().replace("\n", "\r\n").encode("utf-8-sig"),
        text_of("\t").encode("utf-16"),
        text_of().encode("cp1252"),
    ],
)
def test_every_way_of_saving_it_reads_the_same(tmp_path, content):
    control = read(tmp_path, content)
    assert (control.kind, control.crs, control.notes) == ("map", "EPSG:32632", ())
    assert [(point.name, point.position) for point in control.points] == [
        (f"p{x}", (x + 0.5, 2.25, -1)) for x in (1, 2, 3)
    ]
    assert [(mark.photo, mark.point_px) for mark in control.points[0].marks] == [(p.name, (100.5, 8)) for p in PHOTOS]


def test_marks_are_on_the_stored_grid(tmp_path):
    control = read(tmp_path, text_of(head="model\n"), [stated_photo("a.JPG", orientation=6), PHOTOS[1]])
    assert control.points[0].marks[0].point_px == (1200 - 8, 100.5)


def test_rows_that_cannot_be_used_are_named(tmp_path):
    notes = read(tmp_path, text_of() + "9 9 9 5 5 a.JPG lone\n9 9 8 5 5 gone.JPG\n9 9 7 5 5000 a.JPG\n").notes
    assert all(any(words in note for note in notes) for words in ("lone was left out", "gone.JPG", "outside a.JPG"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (text_of(head=""), "names no known coordinate system"),
        (text_of(head="EPSG:99999999\n"), "names no known coordinate system"),
        ("", "names no known coordinate system"),
        (text_of() + "1 2 3 4 a.JPG\n", "line 8, cannot be read"),
        (text_of() + "1 2 nan 4 5 a.JPG\n", "line 8, cannot be read"),
        (text_of(head="model\nO.5 2 3 4 5 a.JPG\n"), "line 2, cannot be read"),
        (text_of() + text_of(head="EPSG:25832\n"), "line 8, names EPSG:25832"),
        (text_of() + "1,5;2,5;3,5;1.209,46;5,5;a.JPG\n", "line 8, cannot be read"),
        (text_of() + "#REF! 2 3 4 5 a.JPG\n", "line 8, cannot be read"),
        ("model\n1 2 3 4 5 a.JPG\n", "3 are needed"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"gcp_list.txt.*{message}"):
        read(tmp_path, content)


def test_a_name_in_two_folders_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match=r"may mean x/a\.JPG or y/a\.JPG"):
        read(tmp_path, text_of(), [stated_photo("x/a.JPG"), stated_photo("y/a.JPG")])


@given(st.lists(st.floats(-1e7, 1e7).map(lambda v: f"{v:.3f}"), min_size=5, max_size=5), st.sampled_from(" \t,;"))
def test_numbers_come_back_as_written(numbers, separator):
    assert cells_of(separator.join([*numbers, "a.jpg"])) == [*numbers, "a.jpg"]


@given(st.text(' \t,;."01e-a', max_size=30))
def test_any_line_is_a_row_of_numbers_or_none(line):
    cells = cells_of(line)
    assert len([float(cell.replace(",", ".")) for cell in cells[:5]]) in (0, 5)


def test_typeset_minus_signs_are_not_taken_for_another_encoding(tmp_path):
    rows = "\N{MINUS SIGN}0.480,\N{MINUS SIGN}0.350,0.420,400.552,901.245,a.JPG,target1\n" * 20
    (tmp_path / "a.csv").write_text(f"model\n{rows}", "utf-8")
    assert read_rows(tmp_path / "a.csv")[1][0][1][:2] == ["-0.480", "-0.350"]
