"""The page in Chromium, as its users work it."""

import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import twin_plugin
from tests.browsing import CHROMIUM, LAPTOP, at_rest, chromium, middle_of
from tests.helpers import precision_and_recall
from tests.reviewing import copy_of, ids_everywhere, pdf_text, rows_of
from twin_plugin.demo_flight.design import design_ifc

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium: run 'make test'")
HOSTILE = '<script>x()</script><img src=x onerror=y()> =1+1 "q" 桥墩'
PHOTO_NAME = '=1+1, <script> "桥" #'
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as own:
        yield own


@pytest.fixture
def page(browser):
    """Any error in its console fails the test."""
    context, errors = browser.new_context(viewport=LAPTOP, reduced_motion="reduce"), []
    context.on("console", lambda message: message.type == "error" and errors.append(message.text))
    context.on("weberror", lambda fault: errors.append(fault.error))
    context.set_default_timeout(60_000)
    yield context.new_page()
    context.close()
    assert errors == []


def row(page, name):
    return page.locator(".list tbody tr", has_text=name)


def listed(page):
    return page.locator(".list td.id")


def test_the_report_works_from_disk_with_no_network(demo, page, tmp_path):
    (alone := tmp_path / "mailed.html").write_bytes((demo / "report.html").read_bytes())
    page.context.set_offline(True)
    page.goto(f"{alone.as_uri()}#C-0003")
    heading = page.locator(".detail h2")
    expect(heading).to_have_text("Crack C-0003")
    box = at_rest(page)
    page.keyboard.press("Escape")
    expect(heading).to_have_text("Summary")
    page.mouse.click(*middle_of(box))
    expect(row(page, "C-0003")).to_have_attribute("aria-selected", "true")

    row(page, "C-0001").click()
    expect(page).to_have_url(re.compile("#C-0001$"))
    expect(page.locator(".detail")).to_contain_text(f"{twin_plugin.load(demo).cracks[0].max_width_mm:.2f} ±")
    expect(page.locator(".detail .outline, .profile .band")).to_have_count(2)
    page.keyboard.press("o")
    expect(page.locator(".detail .outline")).to_have_count(0)
    at_rest(page)
    page.locator("canvas").screenshot(path=tmp_path / "view.png")
    red, green, _ = np.asarray(Image.open(tmp_path / "view.png").convert("RGB"), int).T
    assert ((red - green > 150).sum() > 500, green[300:400, 150:250].std() > 4) == (True, True)  # a crack, on grain

    page.keyboard.press("t")
    for down in (-100, 100):
        page.mouse.click(*middle_of(box, 40, down))
    expect(page.locator(".prompt")).to_contain_text(re.compile(r"Distance: 0\.[2-4]\d m"))
    page.get_by_role("button", name="Length").click()
    expect(listed(page)).to_have_text([f"C-000{number}" for number in range(1, 7)])
    page.get_by_label("Search").fill("HEAD")
    expect(listed(page)).to_have_text(["C-0004", "C-0005"])
    page.get_by_role("button", name="1 to 5 mm").click()
    expect(listed(page)).to_have_text(["C-0004"])
    expect(page.get_by_role("button", name="Reject")).to_have_count(0)
    for tab, words in (("Report", "Only cracks are detected"), ("Crack maps", "Pier head"), ("Cards", "200 mm")):
        page.get_by_role("link", name=tab).click()
        expect(page.locator("main:visible")).to_contain_text(words)


def test_a_rejected_and_a_drawn_crack_reach_the_files_and_another_tab(demo, page, tmp_path):
    with twin_plugin.view(folder := copy_of(demo, tmp_path / "out")) as address:
        (other := page.context.new_page()).goto(address)
        page.goto(address)
        page.bring_to_front()
        row(page, "C-0002").click()
        page.keyboard.press("r")
        page.keyboard.press("a")
        page.keyboard.press("u")
        expect(page.locator(".message")).to_have_text("Undone: accept.")
        row(page, "C-0001").click()
        page.keyboard.press("d")
        box = page.locator(".lightbox .zoom > svg").bounding_box()
        for right, down in ((-150, -120), (-160, -60), (-150, 0)):
            page.mouse.click(*middle_of(box, right, down))
        page.keyboard.press("Enter")
        expect(page.locator(".detail h2")).to_have_text("Crack C-0007")
        expect(row(other, "C-0007")).to_have_count(1)
        page.reload()
        expect(page.locator(".detail")).to_contain_text("drawn by the inspector")
        expect(row(page, "C-0002")).to_have_class("rejected")
        expect(page.locator(".progress")).to_have_text("2 of 7 checkedFiles are up to date")
        assert ids_everywhere(folder) == [{f"C-000{number}" for number in (1, 3, 4, 5, 6, 7)}] * 9
        for own in (page, other):
            own.close()


def test_a_doubtful_place_is_settled_and_stays_so_and_names_stay_text(demo, page, tmp_path):
    plain, folder = tmp_path / "plain.ifc", copy_of(demo, tmp_path / "out")
    text = re.sub(rb"#\d+=IFC(MAPCONVERSION|PROJECTEDCRS).*\n", b"", design_ifc())
    plain.write_bytes(text.replace(b"'Pier'", f"'{HOSTILE}'".encode()))
    with pytest.raises(twin_plugin.ChoiceNeeded, match="cracktwin view") as question:
        twin_plugin.inspect(demo / "flight/photos", ifc=plain, out=folder)
    right = re.search(r"--candidate (\d).*north [-+]\d\d degrees", str(question.value))[1]
    with twin_plugin.view(folder) as address:
        page.goto(address)
        page.get_by_role("button", name="Pick point pairs").click()
        for canvas in page.locator("canvas").nth(0), page.locator("canvas").nth(1):
            expect(canvas).to_have_attribute("aria-busy", "false")
            canvas.click()
        expect(page.locator("footer")).to_contain_text("Pair 2")
        page.get_by_role("button", name="Choose a place").click()
        page.get_by_role("button", name=f"It is place {right}").click()
        expect(row(page, "C-0001")).to_contain_text(HOSTILE)
        page.goto((folder / "report.html").as_uri() + "#summary")
        expect(page.locator("article table").first).to_contain_text(HOSTILE)
    again = twin_plugin.inspect(demo / "flight/photos", ifc=plain, out=folder)
    assert (again.model_fit.placed_by, min(precision_and_recall(folder, demo / "flight/truth.json", 0.005)) > 0.9) == (
        "candidate",
        True,
    )


def test_two_clicks_and_a_tape_give_a_scale(demo, page, tmp_path):
    for number in (19, 20, 1, 2, 3):
        with Image.open(demo / f"flight/photos/DEMO_{number:04d}.JPG") as photo:
            Image.fromarray(np.asarray(photo)).save(tmp_path / f"{PHOTO_NAME}{number}.jpg", quality=95)
    unscaled = twin_plugin.inspect(sorted(tmp_path.iterdir()), out=(folder := tmp_path / "out"))
    with twin_plugin.view(folder) as address:
        page.goto(f"{address}#C-0001")
        expect(page.locator(".prompt")).to_contain_text("There is no scale")
        page.keyboard.press("n")
        page.keyboard.type("Kept\n")
        page.keyboard.press("t")
        for down in (-220, 220):
            page.mouse.click(*middle_of(at_rest(page), 0, down))
        page.get_by_role("button", name="Enter the taped length").click()
        with page.expect_request("**/tape") as sent:
            page.keyboard.type("0,8\n")
        expect(page.locator(".detail")).to_contain_text(re.compile(r"Widest.*mm.*Kept"))
        expect(page.locator(".thumbnail figcaption")).to_contain_text(PHOTO_NAME)
        page.close()
    assert rows_of(folder / "cracks.csv")["C-0001"]["photos"].startswith(f"'{PHOTO_NAME}")
    assert "<script>" in pdf_text(folder / "report.pdf")
    scaled, ends = twin_plugin.load(folder), np.array(sent.value.post_data_json["ends"])
    length = sum(np.linalg.norm(np.diff(b.points_m, axis=0), axis=1).sum() for b in unscaled.cracks[0].branches)
    assert (scaled.frame.kind, scaled.cracks[0].length_m) == (
        "local",
        pytest.approx(0.8 * length / np.linalg.norm(ends[0] - ends[1]), rel=0.02),
    )
