import dataclasses
import hashlib
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.attacks import Example
from core.classifiers.description import Description, Identity, Label
from core.classifiers.verdicts import Aim
from core.errors import FoolprintError
from core.images.pixels import prepare
from core.sheets.bands import CELL_COUNT
from core.sheets.code import MAX_CLASS_INDEX, Role, SheetCode, is_intact, pack, unpack
from core.sheets.layout import MARGIN_MM, Paper, paper_layout
from core.sheets.marked import PER_PAGE, marked_layout
from core.sheets.parity import from_cells, to_cells
from core.sheets.raster import rasterise

CLASSIFIER = Identity("toy", "ab" * 32, 16)
ATTACK = SimpleNamespace(classifier=CLASSIFIER, aim=Aim((Label(291, "lion"),), Label(365, "orangutan")))
RAMP = np.arange(16 * 16 * 3).reshape(16, 16, 3).astype(np.uint8)
EXAMPLE = Example(RAMP, RAMP ^ 8, "LUTA, η = 15", ATTACK.aim)

indices = st.integers(0, MAX_CLASS_INDEX)
codes = st.builds(
    SheetCode,
    print_id=st.integers(0, 2**24 - 1),
    target=st.none() | indices,
    source=st.lists(indices, max_size=5).map(tuple),
    refined=st.booleans(),
    classifier_tag=st.integers(0, 255),
    names_tag=st.integers(0, 255),
)


def overlap(one, other):
    across = min(one.left + one.width, other.left + other.width) - max(one.left, other.left)
    down = min(one.top + one.height, other.top + other.height) - max(one.top, other.top)
    return min(across, down) > 1e-6


@given(st.sampled_from(Paper), st.booleans(), st.sampled_from(PER_PAGE), st.integers(0, 9))
def test_every_picture_is_printed_square_within_the_margins_and_uncovered(paper, with_clean, per_page, count):
    pages = marked_layout(
        [("a.png", EXAMPLE)] * count, ATTACK, paper, with_clean=with_clean, per_page=per_page
    )
    assert len(pages) == -(-count // per_page)
    photos = [picture for page in pages for picture in page.pictures if picture.pixels.shape == RAMP.shape]
    order = [EXAMPLE.clean, EXAMPLE.adversarial] if with_clean else [EXAMPLE.adversarial]
    assert all(photo.pixels is pixels for photo, pixels in zip(photos, order * count, strict=True))
    assert all(photo.box.width == pytest.approx(photo.box.height) for photo in photos)
    width, height = paper.landscape_mm
    margin = MARGIN_MM - 1e-6
    for page in pages:
        boxes = [item.box for item in (*page.pictures, *page.captions)]
        assert all(margin <= box.left <= width - margin - box.width for box in boxes)
        assert all(margin <= box.top <= height - margin - box.height for box in boxes)
        assert not any(itertools.starmap(overlap, itertools.combinations(boxes, 2)))


def test_a_pair_stands_side_by_side_and_nearly_spans_the_page():
    [page] = marked_layout([("a.png", EXAMPLE)], ATTACK, Paper.A4)
    clean, adversarial = (picture.box for picture in page.pictures if picture.pixels.shape == RAMP.shape)
    assert clean.top == adversarial.top and clean.left < adversarial.left
    assert clean.width == adversarial.width > 130


def test_captions_say_what_each_picture_is_and_shorten_long_names():
    [page] = marked_layout([("savanna " * 40 + "7.png", EXAMPLE)], ATTACK, Paper.A4)
    text = "\n".join(caption.text for caption in page.captions)
    for words in ("Clean control", "Adversarial", "7.png", "lion → orangutan", "toy", EXAMPLE.made_by, "…"):
        assert words in text


def test_a_refined_picture_says_so_however_small_its_caption():
    refined = dataclasses.replace(EXAMPLE, made_by="long " * 50, refined=True)
    [page] = marked_layout([("long " * 50, refined)], ATTACK, Paper.LETTER, per_page=4)
    assert any("refined" in caption.text for caption in page.captions)


def test_impossible_sheets_are_refused_in_words():
    with pytest.raises(FoolprintError, match="1, 2 or 4"):
        marked_layout([("a", EXAMPLE)], ATTACK, Paper.A4, per_page=3)
    huge = dataclasses.replace(EXAMPLE, aim=Aim((Label(40_000, "far"),), None))
    with pytest.raises(FoolprintError, match="32,767"):
        marked_layout([("a", huge)], ATTACK, Paper.A4)


@given(codes, st.sampled_from(Role), st.integers(0, 1000))
def test_a_code_comes_back_from_any_half_of_its_cells(code, role, seed):
    whiteness = np.where(to_cells(pack(code, role)), 1, -1).astype(np.float32)
    whiteness[np.random.default_rng(seed).permutation(CELL_COUNT)[: CELL_COUNT // 2]] *= -0.1
    message = from_cells(whiteness)
    assert is_intact(message) and unpack(message) == (code, role)


@pytest.mark.parametrize("band", [0, 1])
def test_either_band_alone_holds_the_code_and_half_a_band_does_not(band):
    message = pack(SheetCode.of(EXAMPLE, ATTACK), Role.CLEAN)
    whiteness = np.where(to_cells(message), 1, -1).astype(np.float32).reshape(2, -1)
    whiteness[band] = 0
    assert from_cells(whiteness.ravel()) == message
    whiteness[:, ::2] = 0
    assert from_cells(whiteness.ravel()) is None


def test_blank_and_random_cells_are_no_code():
    for whiteness in (*np.random.default_rng(0).normal(size=(20, CELL_COUNT)), -np.ones(CELL_COUNT)):
        assert not is_intact(from_cells(whiteness))


def test_a_code_describes_its_example_and_classifier():
    cats = Aim(tuple(Label(index, "cat") for index in (285, 281, 282, 283, 284, 287)), None)
    refined = dataclasses.replace(EXAMPLE, adversarial=RAMP ^ 4, aim=cats, refined=True)
    code = SheetCode.of(refined, ATTACK)
    assert (code.source, code.target, code.refined) == ((285, 281, 282, 283, 284), None, True)
    assert code.print_id != SheetCode.of(EXAMPLE, ATTACK).print_id
    assert code.made_for(dataclasses.replace(CLASSIFIER, name="moved/elsewhere"))
    assert not code.made_for(dataclasses.replace(CLASSIFIER, weights_sha256="cd" * 32))


def test_a_sheets_indices_are_not_read_as_another_classifiers_classes():
    def classes(*names):
        return Description(Identity("other", "cd" * 32, 16), tuple((name,) for name in names))

    pets = classes("cat", "dog")
    aim = Aim((pets.label(0),), pets.label(1))
    code = SheetCode.of(dataclasses.replace(EXAMPLE, aim=aim), ATTACK)
    assert code.aim_for(classes("cat", "dog", "fish")) == aim
    assert code.aim_for(classes("tench", "goldfish")) is None and code.aim_for(classes("cat")) is None


def test_sheets_already_printed_stay_readable():
    pages = [marked_layout([("a", EXAMPLE)], ATTACK, Paper.A4, per_page=count)[0] for count in (1, 2)]
    drawn = b"".join(picture.pixels.tobytes() for page in pages for picture in page.pictures)
    assert hashlib.sha256(drawn).hexdigest()[:16] == "b13f6047f6465b13"


def test_a_raster_holds_the_picture_and_its_caption():
    page = paper_layout([("a.png", EXAMPLE)], ATTACK, Paper.A4)[0]
    raster = rasterise(page, 4)
    assert raster.shape == (840, 1188, 3)
    assert np.array_equal(prepare(raster[28:-28], 16), EXAMPLE.adversarial)
    assert raster[:, :190].min() < 128 and raster[:, -190:].min() == 255
