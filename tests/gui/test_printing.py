"""Printing through a real CUPS queue, judged by the PDF that CUPS is handed and the one that comes out."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from types import SimpleNamespace

import numpy as np
import pypdfium2 as pdfium
import pytest

from core.errors import FoolprintError
from core.images.reading import read_picture
from core.images.samples import sample_path
from core.sheets.layout import Paper, paper_layout
from tests.gui import cups

SIDE = 224
DOTS_PER_MM = 8
SHEET_MM = {Paper.A4: (297, 210), Paper.LETTER: (279.4, 215.9)}
PICTURE_MM = {Paper.A4: (50.5, 7, 196, 196), Paper.LETTER: (38.75, 7, 201.9, 201.9)}


@pytest.fixture(scope="module")
def running_server():
    with cups.serving() as server:
        yield server


@pytest.fixture
def server(running_server):
    yield running_server
    running_server.collect()  # or a failed test's job would fail the next


@pytest.fixture(scope="module")
def qt(running_server):
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, cups.start_qt, (running_server.environment,)) as process:
        process.submit(int).result()  # starts the pool's threads now, or they count as a test's strays
        yield lambda call, *arguments, **options: process.submit(call, *arguments, **options).result()


@pytest.fixture(scope="module")
def pictures():
    """Each with noise of its own, which JPEG or a smoothing filter would change."""
    photo = read_picture(sample_path("cat"), SIDE)
    noise = np.random.default_rng(0).integers(-15, 16, (4, *photo.shape))
    return np.clip(photo + noise, 0, 255).astype(np.uint8)


def laid_out(pictures, paper=Paper.A4):
    attack = SimpleNamespace(classifier=SimpleNamespace(title="Toy"))
    examples = [
        ("cat", SimpleNamespace(adversarial=pixels, made_by="noise", aim="cat to dog")) for pixels in pictures
    ]
    return paper_layout(examples, attack, paper, with_clean=False)


def measure(pdf):
    """Each page, held in landscape: its size, where the picture lies, and the colour amid each pixel."""
    sheets = []
    with pdfium.PdfDocument(pdf) as document:
        for page in document:
            width, height = page.get_size()
            bitmap = page.render(DOTS_PER_MM * 25.4 / 72, rotation=0 if width > height else 90)
            dots = np.array(bitmap.to_pil().convert("RGB"))
            inked = dots.min(axis=2) < 255
            # Captions never ink half of a row or column.
            rows, columns = (np.flatnonzero(inked.mean(axis) > 0.5) for axis in (1, 0))
            y, x = (
                line[((np.arange(SIDE) + 0.5) * len(line) / SIDE).astype(int)] for line in (rows, columns)
            )
            (image,) = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
            sheets.append(
                SimpleNamespace(
                    size_mm=np.divide(inked.shape[::-1], DOTS_PER_MM),
                    picture_mm=np.divide((columns[0], rows[0], len(columns), len(rows)), DOTS_PER_MM),
                    pixels=dots[np.ix_(y, x)],
                    embedded=np.array(image.get_bitmap().to_pil().convert("RGB")),
                    has_caption=inked[:, : columns[0] - DOTS_PER_MM].any(),
                )
            )
    return sheets


def printed(server):
    (pdf,) = server.collect().printed
    return measure(pdf)


def within_half_a_mm(expected):
    return pytest.approx(expected, abs=0.5)  # paper sizes are rounded to whole points, of 0.35 mm


@pytest.mark.parametrize("paper", Paper)
def test_pictures_come_out_in_place_and_unchanged(server, qt, pictures, paper):
    qt(cups.choose, paper, paper.value)
    qt(cups.send, laid_out(pictures[:2], paper))
    jobs = server.collect()

    # Foolprint answers for the first of these, the driver for the second.
    for stage, (pdf,) in {"handed to CUPS": jobs.handed, "printed": jobs.printed}.items():
        for sheet, pixels in zip(measure(pdf), pictures[:2], strict=True):
            assert sheet.size_mm == within_half_a_mm(SHEET_MM[paper]), stage
            assert sheet.picture_mm == within_half_a_mm(PICTURE_MM[paper]), stage
            assert np.array_equal(sheet.pixels, pixels), stage
            assert sheet.has_caption, stage
            block = len(sheet.embedded) // SIDE
            assert np.array_equal(sheet.embedded, pixels.repeat(block, 0).repeat(block, 1)), stage
            assert len(sheet.embedded) >= 200 * PICTURE_MM[paper][2] / 25.4, stage


@pytest.mark.parametrize(
    ("choice", "expected"), [({"from_to": (2, 3)}, [1, 2]), ({"pages": "2,4"}, [1, 3])], ids=["from", "pages"]
)
def test_a_page_range_is_applied_once(server, qt, pictures, choice, expected):
    qt(cups.choose, Paper.A4, **choice)
    qt(cups.send, laid_out(pictures))
    assert np.array_equal([sheet.pixels for sheet in printed(server)], pictures[expected])


@pytest.mark.parametrize("choice", [{"from_to": (3, 4)}, {"pages": "3-4"}], ids=["from", "pages"])
def test_a_range_beyond_the_last_page_is_refused(server, qt, pictures, choice):
    qt(cups.choose, Paper.A4, **choice)
    with pytest.raises(FoolprintError, match="none of the 2 pages"):
        qt(cups.send, laid_out(pictures[:2]))
    assert not server.collect().handed


def test_the_layouts_paper_overrides_the_queues_default(server, qt, pictures):
    qt(cups.choose_nothing, Paper.LETTER)  # the default queue has A4
    qt(cups.send, laid_out(pictures[:1], Paper.LETTER))
    (sheet,) = printed(server)
    assert sheet.size_mm == within_half_a_mm(SHEET_MM[Paper.LETTER])
    assert sheet.picture_mm == within_half_a_mm(PICTURE_MM[Paper.LETTER])


@pytest.mark.parametrize(
    ("paper", "loaded", "shrink"), [(Paper.A4, "Letter", 279.4 / 297), (Paper.LETTER, "A4", 210 / 215.9)]
)
def test_on_other_paper_the_page_shrinks_whole(server, qt, pictures, paper, loaded, shrink):
    qt(cups.choose, paper, loaded.lower(), loaded=loaded)
    qt(cups.send, laid_out(pictures[:1], paper))
    (sheet,) = printed(server)
    assert sheet.size_mm == within_half_a_mm(SHEET_MM[Paper(loaded.lower())])
    assert sheet.picture_mm == within_half_a_mm(np.multiply(PICTURE_MM[paper], shrink))
    assert np.array_equal(sheet.pixels, pictures[0])


@pytest.mark.parametrize("copies", [1, 2])
def test_a_stopped_job_prints_nothing_and_the_next_one_prints(server, qt, pictures, copies):
    qt(cups.choose, Paper.A4, copies=copies)
    qt(cups.send, laid_out(pictures), stop_after=2)
    jobs = server.collect()
    assert (len(jobs.handed), len(jobs.printed)) == (0, 0)

    qt(cups.choose, Paper.A4)
    qt(cups.send, laid_out(pictures[:1]))
    assert len(server.collect().printed) == 1


def test_a_queue_that_refuses_the_job_is_reported(server, qt, pictures, request):
    qt(cups.choose, Paper.A4)
    server.command("cupsreject", "a4")
    request.addfinalizer(lambda: server.command("cupsaccept", "a4"))
    with pytest.raises(FoolprintError, match=r"Nothing was sent to a4.*not accepting"):
        qt(cups.send, laid_out(pictures[:1]))


def test_a_server_that_cannot_be_reached_is_reported(server, qt, pictures, request):
    qt(cups.choose, Paper.A4)
    server.stop()
    request.addfinalizer(server.start)
    with pytest.raises(FoolprintError, match="Nothing was sent to a4"):
        qt(cups.send, laid_out(pictures[:1]))

    qt(cups.choose_nothing, Paper.A4)  # now Qt finds no printer at all
    with pytest.raises(FoolprintError, match="cannot be reached"):
        qt(cups.send, laid_out(pictures[:1]))
