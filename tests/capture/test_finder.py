from functools import cache
from types import SimpleNamespace

import cv2
import numpy as np
import pypdfium2
import pytest

from capture.finder import Advice, Role, SheetCode, SheetFinder
from capture.rehearsal import Conditions, photographs
from core.attacks import Example
from core.classifiers.description import Identity, Label
from core.classifiers.verdicts import Aim
from core.images.pixels import enlarge
from core.images.reading import read_picture
from core.images.samples import SAMPLES, sample_path
from core.jobs import finish
from core.sheets import bands
from core.sheets.layout import MM_PER_INCH, Paper, paper_layout
from core.sheets.marked import marked_layout
from core.sheets.raster import rasterise
from gui.printing import write_pdf
from tests.toys import DATA, needs_data

SIDE = 112
SCAN = 4  # dots a millimetre
SKIN = (190, 140, 120)
ATTACK = SimpleNamespace(
    classifier=Identity("toy", "ab" * 32, SIDE),
    aim=Aim((Label(285, "Egyptian cat"), Label(281, "tabby")), Label(340, "zebra")),
)


@cache
def example(name):
    clean = read_picture(sample_path(name), SIDE)
    change = np.random.default_rng(0).choice([-15, 15], clean.shape)
    return Example(
        clean, (clean + change).clip(0, 255).astype(np.uint8), "noise", ATTACK.aim, refined=name == "cat"
    )


def sheet(*names, paper=Paper.A4, with_clean=True):
    examples = [(name, example(name)) for name in names]
    return marked_layout(examples, ATTACK, paper, with_clean=with_clean, per_page=len(names))[0]


def meaning(*names, roles=tuple(Role)):
    return [(role, SheetCode.of(example(name), ATTACK)) for name in names for role in roles]


def find(pixels, **options):
    return SheetFinder(SIDE, **options).find(pixels)


def read(findings):
    return [(picture.role, picture.code) for picture in findings.pictures]


def take(page, seed=0, **conditions):
    return next(photographs(page, Conditions(**{"distance": 40, **conditions}), seed, 1))


def turned(image, degrees):
    side = int(np.hypot(*image.shape[:2]))
    centre = np.array(image.shape[1::-1]) / 2
    turn = cv2.getRotationMatrix2D(tuple(centre), degrees, 1)
    turn[:, 2] += side / 2 - centre
    return cv2.warpAffine(image, turn, (side, side), borderValue=(90, 70, 50))


def cover(frame, picture, left, top, width, height, colour=SKIN):
    """Paints over a rectangle given in the picture's units."""
    square = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
    pose = cv2.getPerspectiveTransform(square * bands.PICTURE, picture.corners)
    outline = cv2.perspectiveTransform((square * (width, height) + (left, top))[None], pose)
    return cv2.fillPoly(frame.copy(), np.rint(outline).astype(np.int32), colour)


@pytest.mark.parametrize(
    ("paper", "count", "with_clean", "degrees"),
    [
        (Paper.A4, 1, True, 0),
        (Paper.LETTER, 1, True, 180),
        (Paper.A4, 1, False, 90),
        (Paper.LETTER, 2, True, 33),
        (Paper.A4, 2, False, 270),
        (Paper.A4, 4, True, 200),
        (Paper.LETTER, 4, False, 90),
    ],
)
def test_a_scanned_pdf_gives_back_its_pictures_in_order(qapp, tmp_path, paper, count, with_clean, degrees):
    names = list(SAMPLES)[:count]
    finish(write_pdf([sheet(*names, paper=paper, with_clean=with_clean)], tmp_path / "sheet.pdf"))
    with pypdfium2.PdfDocument(tmp_path / "sheet.pdf") as document:
        scan = np.array(document[0].render(scale=8 * MM_PER_INCH / 72).to_pil().convert("RGB"))
    findings = find(turned(scan, degrees))
    roles = list(Role) if with_clean else [Role.ADVERSARIAL]
    assert read(findings) == meaning(*names, roles=roles) and not findings.advice
    printed = [getattr(example(name), role) for name in names for role in roles]
    for picture, pixels in zip(findings.pictures, printed, strict=True):
        # Clean and adversarial differ by 15 at every pixel.
        assert cv2.absdiff(picture.crop, pixels).mean() < (3 if count == 1 else 6)


def test_corners_are_the_pictures_own_starting_at_its_top_left():
    page = sheet("cat", with_clean=False)
    box = page.pictures[0].box
    [picture] = find(rasterise(page, SCAN)).pictures
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * box.width + (box.left, box.top)
    assert picture.corners == pytest.approx(corners * SCAN - 0.5, abs=1)


@pytest.mark.parametrize(("distance", "angle"), [(28, 5), (29, 40), (65, 0), (65, 40)])
def test_a_hand_held_pair_is_read_near_far_and_tilted(distance, angle):
    for frame in photographs(sheet("coffee"), Conditions(distance, angle), seed=1, count=4):
        assert read(find(frame)) == meaning("coffee")


def test_a_large_photo_is_cropped_without_aliasing():
    stripes = np.zeros((700, 700, 3), np.uint8)
    stripes[:, ::2] = 255
    [page] = marked_layout([("a", Example(stripes, stripes, "", ATTACK.aim))], ATTACK, Paper.A4)
    pictures = find(rasterise(page, 4000 / 297)).pictures
    assert len(pictures) == 2
    assert all(picture.crop[2:-2, 2:-2].std() < 12 for picture in pictures)


def test_a_small_sheet_in_a_large_photo_is_read():
    photo = np.full((3000, 4000, 3), 120, np.uint8)
    photo[900:1530, 2000:2891] = rasterise(sheet("cat"), 3)
    assert read(find(photo)) == meaning("cat")


def test_two_pages_in_view_keep_their_own_codes():
    both = np.hstack([rasterise(sheet(name), 2) for name in ("cat", "rocket")])
    assert read(find(both)) == meaning("cat", "rocket")


def test_sagging_paper_is_read():
    scan = rasterise(sheet("cat"), SCAN)
    y, x = np.indices(scan.shape[:2], np.float32)
    sagging = cv2.remap(
        scan, x, y + 14 - 60 * (x / x.max() * 2 - 1) ** 2 * (y / y.max() - 0.5), cv2.INTER_LINEAR
    )
    assert read(find(sagging)) == meaning("cat")


@pytest.mark.parametrize("corner", range(4))
@pytest.mark.parametrize("colour", [SKIN, (60, 40, 30)])
def test_a_thumb_on_a_marker_and_part_of_the_code_moves_nothing(corner, colour):
    frame = take(sheet("cat"), angle=25)
    before = find(frame).pictures[0]
    left, top = bands.MARKER_ORIGINS[corner]
    findings = find(cover(frame, before, left - (30 if left else 2), top - 3, 56, 30, colour))
    assert read(findings) == meaning("cat")
    assert findings.pictures[0].corners == pytest.approx(before.corners, abs=0.5)


def test_one_marker_is_enough_if_the_code_can_be_read():
    frame = take(sheet("cat"), angle=25)
    before = find(frame).pictures[0]
    for left, top in bands.MARKER_ORIGINS[1:]:
        frame = cover(frame, before, left, top, bands.BAND, bands.BAND)
    findings = find(frame)
    assert read(findings) == meaning("cat")
    assert findings.pictures[0].corners == pytest.approx(before.corners, abs=1)


def test_a_code_is_known_again_from_a_part_but_never_lent_to_another_page():
    def hide_most_of_the_codes(frame):
        for picture in find(frame).pictures:
            for top in bands.BAND_TOPS:
                frame = cover(frame, picture, bands.CODE_LEFT, top, 54, bands.BAND)
        return frame

    cat, rocket = (rasterise(sheet(name), SCAN) for name in ("cat", "rocket"))
    unread = [(role, None) for role in Role]
    finder = SheetFinder(SIDE)
    assert read(finder.find(hide_most_of_the_codes(cat))) == unread
    assert read(finder.find(cat)) == read(finder.find(hide_most_of_the_codes(cat))) == meaning("cat")
    assert read(finder.find(hide_most_of_the_codes(rocket))) == unread
    assert read(finder.find(rocket)) == meaning("rocket")


@pytest.mark.parametrize(
    ("conditions", "advice"),
    [
        ({}, ()),
        ({"distance": 90}, (Advice.CLOSER,)),
        ({"light": 0.15}, (Advice.DARK,)),
        ({"light": 1.9}, (Advice.GLARE,)),
        ({"blur": 4.5}, (Advice.BLURRED,)),
    ],
)
def test_advice_names_what_is_wrong_and_nothing_else(conditions, advice):
    assert find(take(sheet("cat"), **conditions)).advice == advice


def test_a_picture_half_out_of_the_frame_is_left_out_with_advice():
    findings = find(rasterise(sheet("cat"), SCAN)[:, 300:])
    assert read(findings) == meaning("cat", roles=[Role.ADVERSARIAL])
    assert findings.advice == (Advice.WHOLE,)


def test_a_sheet_from_a_newer_version_says_so(monkeypatch):
    with monkeypatch.context() as future:
        future.setattr("core.sheets.code.VERSION", 2)
        scan = rasterise(sheet("cat"), SCAN)
    findings = find(scan)
    assert read(findings) == [(role, None) for role in Role] and findings.advice == (Advice.NEWER,)


def test_colour_correction_undoes_a_webcams_levels():
    black, white = np.array([44, 51, 49]), np.array([162, 177, 197])
    frame = np.rint(black + rasterise(sheet("coffee"), SCAN) / 255 * (white - black)).astype(np.uint8)
    plain, corrected = (find(frame, correct_colour=switch).pictures[0].crop for switch in (False, True))
    clean = example("coffee").clean
    assert cv2.absdiff(corrected, clean).mean() < 4 < 20 < cv2.absdiff(plain, clean).mean()


@pytest.mark.parametrize(("columns", "pitch"), [(8, (30, 30)), (7, (48, 48)), (2, (138, 194))])
def test_a_board_of_the_same_dictionary_is_no_sheet(columns, pitch):
    board = np.full((1000, 400), 255, np.uint8)
    for number in range(50):
        top, left = 10 + number // columns % (900 // pitch[1]) * pitch[1], 10 + number % columns * pitch[0]
        board[top : top + 24, left : left + 24] = bands.DICTIONARY.generateImageMarker(number, 24)
    board = enlarge(board, 2)
    assert not find(cv2.cvtColor(board, cv2.COLOR_GRAY2RGB)).pictures


def test_the_right_markers_in_the_right_places_are_no_sheet_by_themselves():
    scan = rasterise(sheet("cat"), SCAN)
    for picture in find(scan).pictures:
        for top in bands.BAND_TOPS:
            scan = cover(scan, picture, 27, top - 1, 108, bands.BAND + 2, (255, 255, 255))
    assert not find(scan).pictures


@needs_data
def test_real_frames_of_a_foreign_board_hold_no_sheet():
    paths = sorted((DATA / "webcam-frames").glob("*.jpg"))
    assert paths
    for path in paths:
        findings = find(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))
        assert not findings.pictures and not findings.advice


def test_other_frames_hold_no_sheet():
    squares = np.random.default_rng(0).integers(0, 2, (90, 160, 1), np.uint8).repeat(3, axis=2) * 255
    plain = take(paper_layout([("cat", example("cat"))], ATTACK, Paper.A4)[0])
    blanks = (np.zeros((*shape, 3), np.uint8) for shape in ((1, 1), (2, 3000), (720, 1280)))
    for frame in (enlarge(squares, 8), plain, take(sheet("cat"))[:, ::-1], *blanks):
        assert not find(frame).pictures
