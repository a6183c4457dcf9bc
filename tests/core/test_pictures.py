import os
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


def test_greyscale_at_any_depth_is_the_same_picture(tmp_path):
    grey = np.asarray(CAT.convert("L"))
    forms = {"8.png": grey, "16.tif": grey * np.uint16(257), "1.tif": grey / np.float32(255)}
    for name, levels in (forms | {"255.tif": np.float32(grey), "16.pgm": forms["16.tif"]}).items():
        Image.fromarray(levels).save(tmp_path / name)
        np.testing.assert_array_equal(read_picture(tmp_path / name, 64), prepare(np.dstack([grey] * 3), 64))


def test_a_palette_cmyk_an_animation_and_a_photo_with_a_depth_map_show_the_photo(tmp_path):
    CAT.quantize().save(tmp_path / "palette.png")
    CAT.convert("CMYK").save(tmp_path / "cmyk.jpg", quality=95)
    for name, kind in (("a.gif", "GIF"), ("a.webp", "WEBP"), ("a.jpg", "MPO"), ("a.tif", "TIFF")):
        CAT.save(tmp_path / name, kind, save_all=True, append_images=[CAT.rotate(180)])
    assert max(distance(read_picture(path, 64)) for path in tmp_path.iterdir()) < 2


def test_50_megapixels_a_panorama_and_an_icon_give_their_central_square(tmp_path):
    square = Image.fromarray(prepare(np.asarray(CAT), 300))
    for name, size in (("large.jpg", (8200, 6150)), ("panorama.jpg", (40_000, 900))):
        whole = Image.new("RGB", size, "grey")
        whole.paste(
            square.resize((size[1], size[1]), Image.Resampling.NEAREST), ((size[0] - size[1]) // 2, 0)
        )
        whole.save(tmp_path / name, quality=90)
        assert distance(read_picture(tmp_path / name, 64)) < 2
    icon = prepare(CLEAN, 16)
    Image.fromarray(icon).save(tmp_path / "a.ico")
    np.testing.assert_array_equal(read_picture(tmp_path / "a.ico", 64), prepare(icon, 64))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize(("orientation", "stored"), [(6, "ROTATE_90"), (3, "ROTATE_180"), (5, "TRANSPOSE")])
def test_a_phone_photo_is_turned_upright(tmp_path, kind, orientation, stored):
    exif = Image.Exif()
    exif[0x0112] = orientation
    small = CAT.resize((225, 150)).transpose(Image.Transpose[stored])
    small.save(tmp_path / "a.jpg", kind, exif=exif.tobytes(), **({} if kind == "TIFF" else {"quality": 95}))
    assert distance(read_picture(tmp_path / "a.jpg", 64)) < 3


def test_damaged_metadata_spoils_no_photo(tmp_path):
    CAT.save(tmp_path / "a.png", exif=b"Exif\0\0not a directory of tags")
    assert distance(read_picture(tmp_path / "a.png", 64)) == 0


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "ICO"])
def test_a_file_with_a_bad_sector_is_read_or_named(tmp_path, kind):
    Image.fromarray(CLEAN).save(path := tmp_path / "a", kind)
    whole, refusals = path.read_bytes(), []
    for start in range(0, len(whole), len(whole) // 40):
        path.write_bytes(whole[:start] + bytes(64) + whole[start + 64 :])
        try:
            assert read_picture(path, 64).shape == CLEAN.shape
        except FoolprintError as error:
            refusals.append(str(error))
    assert refusals and all(str(path) in each and "\n" not in each for each in refusals)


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
    os.truncate(tmp_path / "huge.ppm", 3 * 10**9)
    with pytest.raises(FoolprintError, match="2,000 MB"):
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
    assert [file.relative for file in find_pictures([tmp_path / "deep"])] == [Path("er/b.heic")]
    assert [file.relative for file in find_pictures([tmp_path])] == [Path("A.JPG"), Path("deep/er/b.heic")]


def test_a_photo_that_lost_its_extension_is_found_and_other_files_are_not(tmp_path):
    for name, kind in (("download", "WEBP"), ("tweet.jpg_large", "JPEG"), ("raw.dng", "TIFF")):
        CAT.save(tmp_path / name, kind)
    for name in ("a.jpg", "a.jpg_original"):
        CAT.save(tmp_path / name, "JPEG")
    (tmp_path / "notes").write_text("GIF or PNG?")
    assert [file.path.name for file in find_pictures([tmp_path])] == ["a.jpg", "download", "tweet.jpg_large"]


def test_class_folders_are_recognised_by_id_or_name(tmp_path):
    touch(tmp_path, "Garbage_Truck/a.jpg", "misc/b.jpg", "n02129165/images/c.jpg")
    assert [file.label for file in find_pictures([tmp_path], CLASSES)] == [1, None, 0]
    assert [file.label for file in find_pictures([tmp_path / "n02129165"], CLASSES)] == [0]


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8"), (";", "utf-8-sig"), (",", "utf-16")])
def test_imagenets_own_layout_is_recognised(tmp_path, separator, encoding):
    touch(
        tmp_path / "ILSVRC/Data/CLS-LOC",
        "train/n02129165/n02129165_1.JPEG",
        "val/ILSVRC2012_val_00000001.JPEG",
    )
    (tmp_path / "LOC_val_solution.csv").write_text(
        f"ImageId{separator}PredictionString\r\nILSVRC2012_val_00000001{separator}n03417042 1 2 3 4\r\n",
        encoding,
    )
    found = find_pictures([tmp_path / "ILSVRC/Data/CLS-LOC"], CLASSES)
    assert [(file.label, file.for_testing) for file in found] == [(0, False), (1, True)]
