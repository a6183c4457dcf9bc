import pickle
import shutil
import unicodedata

import numpy as np
import pytest
import timm
import torch
from PIL import Image

from core.classifiers.accuracy import Accuracy
from core.classifiers.installed import install
from core.classifiers.loading import load_classifier
from core.classifiers.small_maps import Convolution
from core.classifiers.teaching.job import teach
from core.classifiers.teaching.lesson import Lesson, Method, read_report
from core.classifiers.teaching.loop import Muon
from core.errors import FoolprintError
from core.images import cifar, classes
from core.images.classes import find_classes
from core.images.fingerprints import Fingerprints, fingerprint
from core.images.folders import find_pictures
from core.images.reading import read_picture
from core.jobs import finish
from tests import toys


@pytest.fixture
def taught(toy_model, tmp_path):
    def taught(place, out="model", **lesson):
        backbone = None if lesson.get("method") is Method.SCRATCH else toy_model
        return finish(teach([str(place)], Lesson(backbone=backbone, **lesson), tmp_path / out, "cpu"))

    return taught


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return [str(root)]


@pytest.mark.parametrize("method", Method)
def test_the_saved_classifier_has_the_accuracy_that_was_reported(taught, toy_dataset, method):
    folder, report = taught(
        toy_dataset, method=method, epochs={Method.FULL: 1, Method.SCRATCH: 8}.get(method)
    )
    classifier = load_classifier(str(folder), "cpu")
    files = [file for file in find_pictures([toy_dataset], classifier.description) if file.for_testing]
    logits = classifier.logits(np.stack([read_picture(file.path, toys.SIDE) for file in files]))
    assert Accuracy.of(logits, np.array([file.label for file in files])) == report.accuracy
    assert report.accuracy.top1.value > 0.7 and report.training_pictures == 100
    assert read_report(folder) == report and report.curve[-1].held_out == pytest.approx(
        report.accuracy.top1.value
    )


def test_timm_alone_opens_it_and_a_seed_repeats_it(taught, toy_dataset):
    folders = [taught(toy_dataset, out)[0] for out in "ab"]
    assert len({(folder / "model.safetensors").read_bytes() for folder in folders}) == 1
    model = timm.create_model(f"local-dir:{folders[0]}", pretrained=True).eval()
    assert model(torch.zeros(1, *model.pretrained_cfg["input_size"])).shape == (1, 5)


def test_odd_classes_work_or_are_named(taught, tmp_path):
    data, accented = tmp_path / "data", unicodedata.normalize("NFD", "crème brûlée")
    toys.write_pictures(data / accented, 0, 12)
    toys.write_pictures(data / "just one", 1, 1)
    touch(data, "broken/a.jpg", "loose.png")
    (data / "nothing here").mkdir()
    folder, report = taught(data)
    assert report.classes == ("crème brûlée", "just one")
    assert finish(install(str(folder))).description.find(accented.upper()).index == 0
    notes = " ".join(report.notes)
    for words in (
        "hold some out: just one",
        "not classes: nothing here",
        "a copy: broken",
        "no class folder: 1",
    ):
        assert words in notes


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["cat/a.png", "cat/b.png"], "two classes"),
        (["a.png"], "no class folders"),
        (["A/1.png", "A-/2.png"], "would be one class"),
        ([], "no readable"),
    ],
)
def test_too_few_classes_are_refused_with_the_cause(taught, tmp_path, names, words):
    (tmp_path / "data").mkdir()
    with pytest.raises(FoolprintError, match=words):
        taught(touch(tmp_path / "data", *names)[0])
    assert not (tmp_path / "model").exists()


def test_a_copy_of_a_training_picture_is_never_a_test(taught, toy_dataset, tmp_path):
    data = shutil.copytree(toy_dataset, tmp_path / "data")
    first, second = sorted((data / "train/red").iterdir())[:2]
    shutil.copy(first, data / "val/red/copy.png")
    Image.open(second).save(data / "val/red/resaved.jpg", quality=95)
    assert taught(data)[1].accuracy.top1.count == 40


@pytest.mark.parametrize(
    ("names", "expected", "tested"),
    [
        (["bus/a.png", "train/b.png"], ("bus", "train"), 0),
        (["zip/train/Cat/a.png", "zip/train/dog/b.png", "zip/test/cat/c.png"], ("Cat", "dog"), 1),
        (
            ["seg_train/seg_train/a/1.png", "seg_train/seg_train/b/1.png", "seg_test/seg_test/a/1.png"],
            ("a", "b"),
            1,
        ),
        (["Training/a/1.png", "Training/b/1.png", "Testing/a/1.png", "Testing/unknown/1.png"], ("a", "b"), 1),
        (["train/s10/a.png", "train/s2/deep/b.png"], ("s2", "s10"), 0),
        (["cup/train/a.png", "cup/test/b.png", "pen/train/c.png", "pen/test/d.png"], ("cup", "pen"), 2),
        (["cup/train/a.png", "cup/test/b.png"], ("cup",), 1),
    ],
)
def test_layouts_as_people_have_them(tmp_path, names, expected, tested):
    found = find_classes(touch(tmp_path, *names))
    assert found.names == expected and sum(file.for_testing for file in found.files) == tested


def test_a_test_folder_that_is_named_beside_the_training_one_stays_a_test(tmp_path):
    touch(tmp_path, "train/a/1.png", "train/b/1.png", "test/a/2.png")
    found = find_classes([str(tmp_path / "train"), str(tmp_path / "test")])
    assert [file.for_testing for file in found.files] == [False, False, True]


def test_too_many_pictures_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(classes, "MAX_PICTURES", 2)
    with pytest.raises(FoolprintError, match="The limit is 2"):
        find_classes(touch(tmp_path, "a/1.png", "a/2.png", "b/1.png"))


def test_tiny_imagenet_gets_readable_names_and_its_validation_labels(taught, tmp_path):
    data, rows = tmp_path / "tiny", []
    for label, wordnet_id in enumerate(("n01443537", "n02129165")):
        toys.write_pictures(data / "train" / wordnet_id / "images", label, 6)
        toys.write_pictures(data / "val/images", label, 3, first_seed=50)
        rows += [f"{label}-{seed}.png\t{wordnet_id}\t0\t0\t63\t63" for seed in range(50, 53)]
    toys.write_pictures(data / "test/images", 2, 2)
    (data / "val/val_annotations.txt").write_text("\r\n".join(rows))
    folder, report = taught(data)
    assert report.classes == ("goldfish", "lion") and report.accuracy.top1.count == 6
    assert any("the backbone was trained on them" in note for note in report.notes)
    description = finish(install(str(folder))).description
    assert [file.label for file in find_pictures([data / "val/images"], description)] == [0, 0, 0, 1, 1, 1]


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was executed",)


@pytest.mark.parametrize("suffix", ["", ".bin"])
def test_cifars_batches_are_read_in_place_and_never_executed(tmp_path, suffix):
    pictures, labels = np.stack([toys.picture(n, 0) for n in range(3)]), [3, 0, 9]
    planes = pictures.transpose(0, 3, 1, 2).reshape(3, -1)
    binary = np.c_[labels, planes].astype(np.uint8).tobytes()
    pickled = pickle.dumps({b"trap": Trap(), b"labels": labels, b"data": planes}, 4)
    for name in ("data_batch_1", "test_batch"):
        (tmp_path / f"{name}{suffix}").write_bytes(binary if suffix else pickled)
    found = find_classes([str(tmp_path)])
    assert [(found.names[f.label], f.for_testing) for f in found.files[2:4]] == [
        ("truck", False),
        ("cat", True),
    ]
    np.testing.assert_array_equal([read_picture(file.path, 32) for file in found.files[:3]], pictures)
    (tmp_path / f"data_batch_2{suffix}").write_bytes((binary if suffix else pickled)[:-9])
    with pytest.raises(FoolprintError, match="not a whole CIFAR-10 batch"):
        find_classes([str(tmp_path)])


def test_the_batches_as_python_2_wrote_them_are_read(tmp_path):
    planes = toys.picture(1, 0).transpose(2, 0, 1).tobytes()
    content = b"\x80\x02}q\x01(U\x04dataq\x02T\x00\x0c\x00\x00" + planes + b"U\x06labelsq\x03]q\x04K\x06au."
    (tmp_path / "test_batch").write_bytes(content)
    batch = cifar.read_batch(tmp_path / "test_batch")
    assert batch.labels == [6] and (batch.pictures[0] == toys.picture(1, 0)).all()


def test_a_picture_that_differs_in_every_bit_is_no_duplicate():
    mark = np.zeros(4, np.uint64)
    assert mark in Fingerprints(mark[None]) and ~mark not in Fingerprints(mark[None])


def test_many_fingerprints_at_once_agree_with_one_at_a_time():
    rng = np.random.default_rng(0)
    known = Fingerprints(np.stack([fingerprint(toys.picture(0, seed)) for seed in range(40)]))
    noisy = [toys.picture(0, seed) + rng.normal(0, 2 * seed, (32, 32, 3)) for seed in range(60)]
    marks = np.stack([fingerprint(each.clip(0, 255).astype(np.uint8)) for each in noisy])
    assert known.contain(marks).tolist() == [mark in known for mark in marks]
    assert 5 < known.contain(marks).sum() < 40


@pytest.mark.parametrize(("side", "before_pooling"), [(2, False), (3, False), (4, True), (7, True)])
def test_the_shortcut_for_small_maps_changes_no_value_or_gradient(side, before_pooling):
    torch.manual_seed(side)
    layer = Convolution(4, 6, before_pooling=before_pooling)
    maps, results = torch.randn(5, 4, side, side, requires_grad=True), []
    for training in (True, False):
        output = torch.max_pool2d(layer.train(training)(maps), 2 if before_pooling else 1)
        results.append((output, *torch.autograd.grad(output.sin().sum(), (maps, layer.weight))))
    torch.testing.assert_close(*results)


def test_muon_steps_about_equally_far_in_every_direction():
    torch.manual_seed(0)
    filters = torch.nn.Parameter(torch.nn.init.orthogonal_(torch.empty(8, 8, 3, 3)))
    filters.grad = torch.randn_like(filters) * torch.logspace(-1, 0, 8).view(8, 1, 1, 1)
    before = filters.detach().clone()
    Muon([filters], rate=1, momentum=0.7).step()
    lengths = torch.linalg.svdvals((before - filters).flatten(1))
    assert 0.6 < lengths.min() < lengths.max() < 1.3


def test_top_five_and_the_confusion_matrix():
    logits = np.tile(-np.arange(30, dtype=np.float32), (3, 1))
    accuracy = Accuracy.of(logits, np.array([0, 4, 5]))
    assert (accuracy.top1.hits, accuracy.top5.hits) == (1, 2)
    assert accuracy.confusion == ((0, 0, 1), (4, 0, 1), (5, 0, 1))
    assert Accuracy.of(np.zeros((2, 2), np.float32), np.array([0, 1])).top1.hits == 1


def test_a_stored_model_folder_of_format_1_opens():
    folder = toys.FIXTURES / "model-format-1"
    classifier = load_classifier(str(folder), "cpu")
    answer = classifier.logits(toys.picture(0, 999, classifier.description.side)[None]).argmax()
    assert (
        classifier.description.label(answer).name == "red" and read_report(folder).accuracy.top1.count == 40
    )
