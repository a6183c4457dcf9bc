from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from core.classifiers.description import Description, Identity
from core.errors import FoolprintError
from core.images.fingerprints import Fingerprints, fingerprint
from core.images.folders import find_pictures
from core.images.pixels import enlarge, prepare
from core.images.reading import read_picture
from core.images.samples import SAMPLES, sample_path

CAT = Image.open(sample_path("cat")).convert("RGB")
CLEAN = prepare(np.asarray(CAT), 64)
CLASSES = Description(Identity("toy", "", 64), (("lion",), ("garbage truck",)), ("n02129165", "n03417042"))


def distance(picture, other=CLEAN):
    return np.abs(picture.astype(int) - other).mean()


@given(st.integers(1, 300), st.integers(1, 300), st.integers(1, 9))
def test_preparing_twice_or_after_enlarging_changes_nothing(height, width, factor):
    once = prepare(np.random.default_rng(height).integers(0, 256, (height, width, 3), np.uint8), 32)
    np.testing.assert_array_equal(prepare(enlarge(once, factor), 32), once)


def test_the_largest_central_square_is_taken():
    picture = np.zeros((40, 100, 3), np.uint8)
    picture[:, 30:70] = 200
    picture[:, 30] = 255
    prepared = prepare(picture, 40)
    assert (prepared[:, 0] == 255).all() and (prepared[:, 1:] == 200).all()


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF"])
def test_each_format_gives_the_same_picture_whatever_its_extension(tmp_path, kind):
    CAT.save(tmp_path / "кот 1.jpg", kind, **({} if kind in ("TIFF", "GIF") else {"quality": 95}))
    assert distance(read_picture(tmp_path / "кот 1.jpg", 64)) < 2


def test_a_phone_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    CAT.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert distance(read_picture(tmp_path / "a.jpg", 64)) < 2


def test_16_bit_grey_stays_grey(tmp_path):
    Image.fromarray(np.full((8, 8), 128 * 257, np.uint16)).save(tmp_path / "a.png")
    assert (read_picture(tmp_path / "a.png", 8) == 128).all()


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_becomes_white(tmp_path, mode):
    Image.new("RGBA", (8, 8), (9, 9, 9, 0)).convert(mode).save(tmp_path / "a.png")
    assert (read_picture(tmp_path / "a.png", 8) == 255).all()


def test_a_colour_profile_is_applied(tmp_path):
    # sRGB with its red and blue primaries exchanged.
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"_XYZ").replace(b"bXYZ", b"rXYZ").replace(b"_XYZ", b"bXYZ")
    Image.fromarray(np.asarray(CAT)[..., ::-1]).save(tmp_path / "a.png", icc_profile=swapped)
    assert distance(read_picture(tmp_path / "a.png", 64)) < 1


def test_a_truncated_file_is_named(tmp_path):
    (tmp_path / "cut.jpg").write_bytes(sample_path("rocket").read_bytes()[:9000])
    with pytest.raises(FoolprintError, match=r"cut\.jpg.*truncated"):
        read_picture(tmp_path / "cut.jpg", 64)


def test_a_picture_over_the_limit_is_refused_before_decoding(tmp_path):
    (tmp_path / "huge.ppm").write_bytes(b"P6 20000 20000 255 ")
    with pytest.raises(FoolprintError, match="250 megapixels"):
        read_picture(tmp_path / "huge.ppm", 64)


def test_a_resaved_photo_is_recognised_and_another_is_not(tmp_path):
    known = Fingerprints(fingerprint(read_picture(sample_path("cat"), 224))[None])
    CAT.resize((300, 200)).save(tmp_path / "small.jpg", quality=60)
    assert fingerprint(read_picture(tmp_path / "small.jpg", 224)) in known
    assert [name for name in SAMPLES if fingerprint(read_picture(sample_path(name), 224)) in known] == ["cat"]


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def test_clutter_and_link_loops_are_passed_over(tmp_path):
    touch(tmp_path, "A.JPG", ".DS_Store", "._A.JPG", "Thumbs.db", "deep/er/b.heic", ".hidden/c.png")
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    assert [file.relative for file in find_pictures([tmp_path])] == [Path("A.JPG"), Path("deep/er/b.heic")]


def test_class_folders_are_recognised_by_id_or_name(tmp_path):
    touch(tmp_path, "Garbage_Truck/a.jpg", "misc/b.jpg", "n02129165/images/c.jpg")
    assert [file.label for file in find_pictures([tmp_path], CLASSES)] == [1, None, 0]
    assert [file.label for file in find_pictures([tmp_path / "n02129165"], CLASSES)] == [0]


def test_imagenets_own_layout_is_recognised(tmp_path):
    touch(
        tmp_path / "ILSVRC/Data/CLS-LOC",
        "train/n02129165/n02129165_1.JPEG",
        "val/ILSVRC2012_val_00000001.JPEG",
    )
    (tmp_path / "LOC_val_solution.csv").write_text(
        "ImageId,PredictionString\nILSVRC2012_val_00000001,n03417042 1 2 3 4\n"
    )
    found = find_pictures([tmp_path / "ILSVRC/Data/CLS-LOC"], CLASSES)
    assert [(file.label, file.for_testing) for file in found] == [(0, False), (1, True)]
