"""Every gradient engine agrees with plain autograd and leaves its network alone."""

import copy
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from core.classifiers.gradients import GradientEngine, gradient_engine
from core.classifiers.gradients.convolutions import Convolution, Pointwise, Stem, Winograd
from core.classifiers.gradients.cuda import CudaEngine
from core.classifiers.gradients.probes import probe_pictures
from core.classifiers.gradients.recording import record
from core.classifiers.gradients.rectifiers import SMOOTHED_SLOPE
from core.classifiers.gradients.smoothing import calibrate
from core.classifiers.loading import Normalise, load_classifier

CPU = torch.device("cpu")
SIDE = 16
CLASSES = 5


class Toy(nn.Module):
    """A stem, then `body(self, features)`, then a linear head."""

    def __init__(self, body: Callable[["Toy", Tensor], Tensor]) -> None:
        super().__init__()
        self.body = body
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, 2, 1), nn.BatchNorm2d(8), nn.ReLU6(inplace=True))
        self.mix = nn.Conv2d(8, 8, 1, bias=False)
        self.depthwise = nn.Conv2d(8, 8, 3, padding=1, groups=8)
        self.whole = nn.Conv2d(8, 8, SIDE // 2)
        self.norm = nn.BatchNorm2d(8)
        self.head = nn.Linear(8, CLASSES)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.body(self, self.stem(4 * pixels)).mean((2, 3)))


class ReversedGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx, features):
        return features.clone()

    @staticmethod
    def backward(ctx, gradient):
        return -gradient


def in_place_residual(toy: Toy, features: Tensor) -> Tensor:
    branch = toy.norm(toy.mix(features))
    branch += features
    branch.relu_()
    return branch


def reused_convolution(toy: Toy, features: Tensor) -> Tensor:
    mixed = toy.mix(features)
    return toy.norm(mixed).relu() + mixed.relu() + toy.mix(mixed)


def unused_branch(toy: Toy, features: Tensor) -> Tensor:
    toy.depthwise(features).relu()
    return toy.mix(features).relu()


def write_through_view(toy: Toy, features: Tensor) -> Tensor:
    mixed = toy.mix(features)
    mixed[:, :4].mul_(-5)
    return mixed


RECORDABLE = {
    "in-place residual": in_place_residual,
    "reused convolution": reused_convolution,
    "unused branch": unused_branch,
    "sum of rectifiers": lambda toy, x: toy.mix(x).relu() + functional.relu6(toy.depthwise(x)),
    "sum with itself": lambda toy, x: toy.mix(x + x),
    "gate": lambda toy, x: x * functional.silu(toy.mix(x.mean((2, 3), keepdim=True)), inplace=True),
    "pool and concatenate": lambda toy, x: functional.max_pool2d(torch.cat([toy.mix(x), x], dim=2), 2),
    "convolution as linear": lambda toy, x: toy.whole(x).relu(),
    "branch on shape": lambda toy, x: x.reshape(x.size(0), 8, 4, -1) if x.shape[-1] > 2 else x,
}
UNRECORDABLE = {
    "branch on values": lambda toy, x: toy.mix(x) if x.min() >= 0 else x,
    "chunks": lambda toy, x: torch.cat(toy.mix(x).chunk(2, dim=1)[::-1], dim=1),
    "own backward pass": lambda toy, x: ReversedGradient.apply(x),
    "detached factor": lambda toy, x: x * x.detach(),
    "write through a view": write_through_view,
    "batch size as a number": lambda toy, x: x[: len(x)],
}
BODIES = RECORDABLE | UNRECORDABLE


def frozen(build: Callable[[], nn.Module]) -> nn.Module:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = nn.Sequential(Normalise((0.5,) * 3, (0.25,) * 3), build()).eval().requires_grad_(False)
        for norm in (module for module in network.modules() if isinstance(module, nn.BatchNorm2d)):
            for tensor in (norm.weight, norm.running_var):
                tensor.uniform_(0.7, 1.3)
            for tensor in (norm.bias, norm.running_mean):
                tensor.uniform_(-0.3, 0.3)
    return network


def toy(body: str = "in-place residual") -> nn.Module:
    return frozen(lambda: Toy(BODIES[body]))


def batch(count: int, side: int = SIDE) -> tuple[Tensor, Tensor, Tensor]:
    """Pixels, labels and weights."""
    pixels = 255 * torch.rand(count, side, side, 3, generator=torch.Generator().manual_seed(1))
    return pixels.permute(0, 3, 1, 2), torch.arange(count) % CLASSES, torch.ones(count)


def loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return weights * functional.cross_entropy(logits, labels, reduction="none")


def autograd(network: nn.Module, pixels: Tensor, *per_picture: Tensor) -> tuple[Tensor, Tensor]:
    pixels = pixels.clone().requires_grad_()
    logits = network(pixels)
    return logits.detach(), torch.autograd.grad(loss(logits, *per_picture).sum(), pixels)[0]


def assert_close(actual: Tensor, expected: Tensor, tolerance: float = 1e-4) -> None:
    """Picture by picture, relative to its length."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    errors, lengths = (tensor.double().flatten(1).norm(dim=1) for tensor in (actual - expected, expected))
    assert (errors <= tolerance * lengths).all(), errors / lengths


def assert_matches_autograd(
    engine: GradientEngine, network: nn.Module, pixels: Tensor, *per_picture: Tensor, tolerance: float = 1e-4
) -> None:
    logits, gradients = engine.gradients(pixels, loss, *per_picture)
    expected_logits, expected_gradients = autograd(network, pixels, *per_picture)
    assert_close(logits, expected_logits)
    assert_close(engine.logits(pixels), expected_logits)
    assert_close(gradients, expected_gradients, tolerance)


@pytest.mark.parametrize("body", BODIES)
def test_gradients_match_autograd_whatever_the_network_does(body):
    network = toy(body)
    assert (record(network, probe_pictures(2, SIDE, CPU)) is not None) == (body in RECORDABLE)
    pixels, labels, weights = batch(8)
    weights[[1, 2]] = 0
    assert_matches_autograd(gradient_engine(network, SIDE, CPU), network, pixels, labels, weights)


@pytest.mark.parametrize("count", [1, 3, 21])
def test_any_number_of_pictures_comes_back_in_order(count):
    network = toy()
    assert_matches_autograd(gradient_engine(network, SIDE, CPU), network, *batch(count))


def test_no_pictures_give_no_logits():
    assert gradient_engine(toy(), SIDE, CPU).logits(batch(0)[0]).shape == (0, CLASSES)


def test_mobilenet_matches_autograd():
    network = load_classifier("mobilenetv2_100.ra_in1k", "cpu").network
    assert record(network, probe_pictures(2, 224, CPU)) is not None
    # Rounding moves a few of its six million activations across a kink.
    assert_matches_autograd(gradient_engine(network, 224, CPU), network, *batch(3, 224), tolerance=0.02)


@pytest.mark.parametrize(
    ("name", "side"),
    [("resnet10t", 64), ("tf_efficientnet_b0", 64), ("test_convnext", 64), ("test_vit", 160)],
)
def test_other_timm_families_match_autograd(name, side):
    network = frozen(lambda: timm.create_model(name))
    assert_matches_autograd(gradient_engine(network, side, CPU), network, *batch(3, side), tolerance=0.02)


@pytest.mark.parametrize(
    ("method", "layer", "size"),
    [
        (Pointwise, (8, 12, 1), (5, 7)),
        (Winograd, (64, 72, 3, 1, 1), (13, 18)),
        (Winograd, (64, 64, 3, 1, 1), (60, 44)),
        (Stem, (3, 8, 7, 2, 3), (20, 17)),
        (Convolution, (8, 8, 3, 2, 1, 1, 8), (10, 9)),
    ],
)
def test_each_convolution_method_matches_torch(method, layer, size):
    module = frozen(lambda: nn.Conv2d(*layer))[1]
    geometry = (module.stride, module.padding, module.dilation, module.groups)
    convolution = Convolution(size, module.weight, module.bias, *geometry).specialised()
    features = torch.randn(2, layer[0], *size).contiguous(memory_format=torch.channels_last)
    output, pullback = torch.func.vjp(module, features)
    gradient = torch.randn_like(output)
    assert type(convolution) is method
    assert_close(convolution.forward(features), output)
    assert_close(convolution.backward(gradient), *pullback(gradient))


@pytest.mark.parametrize("satisfied", [[0, 1, 2], list(range(8))])
def test_satisfied_pictures_get_no_backward_pass(satisfied, monkeypatch):
    counts = []
    backward = Stem.backward
    monkeypatch.setattr(Stem, "backward", lambda self, rows: counts.append(len(rows)) or backward(self, rows))
    pixels, labels, weights = batch(8)
    weights[satisfied] = 0
    _, gradients = gradient_engine(toy(), SIDE, CPU).gradients(pixels, loss, labels, weights)
    assert sum(counts) == 8 - len(satisfied)
    assert not gradients[satisfied].any()


@pytest.mark.parametrize("smoothing", [0, 0.4])
def test_results_repeat_and_nothing_is_changed(smoothing):
    network = toy()
    pixels, *per_picture = batch(6)
    before = copy.deepcopy((network.state_dict(), pixels, torch.get_rng_state(), torch.get_num_threads()))
    first = gradient_engine(network, SIDE, CPU, smoothing).gradients(pixels, loss, *per_picture)
    with torch.no_grad():
        second = gradient_engine(network, SIDE, CPU, smoothing).gradients(pixels, loss, *per_picture)
    with ThreadPoolExecutor(1) as fresh_thread:
        threads = fresh_thread.submit(torch.get_num_threads).result()
    after = (network.state_dict(), pixels, torch.get_rng_state(), threads)
    torch.testing.assert_close((second, after), (first, before), rtol=0, atol=0)
    assert not any(tensor.requires_grad for tensor in (pixels, *first))


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_a_linear_layer_held_as_a_convolution_is_shared(layout):
    network = toy("convolution as linear").to(memory_format=layout)
    engine = gradient_engine(network, SIDE, CPU)
    network[1].whole.weight.mul_(2)
    assert_matches_autograd(engine, network, *batch(2))


@pytest.mark.parametrize(
    "body", ["in-place residual", "reused convolution", "unused branch", "sum of rectifiers"]
)
def test_smoothing_is_the_same_on_every_path_and_keeps_the_logits(body):
    network = toy(body)
    pixels, *per_picture = batch(5)
    plain = GradientEngine(network, 5, calibrate(network, probe_pictures(2, SIDE, CPU), 0.4))
    logits, gradients = gradient_engine(network, SIDE, CPU, 0.4).gradients(pixels, loss, *per_picture)
    exact_logits, exact_gradients = autograd(network, pixels, *per_picture)
    assert_close(logits, exact_logits)
    assert_close(gradients, plain.gradients(pixels, loss, *per_picture)[1])
    assert functional.cosine_similarity(gradients.flatten(), exact_gradients.flatten(), dim=0) < 0.999


@pytest.mark.parametrize(("rectifier", "slope_at_seven"), [(nn.ReLU(), 1), (nn.ReLU6(), 0)])
def test_the_smoothed_slope_is_a_ramp_that_stops_at_the_ceiling(rectifier, slope_at_seven):
    inputs = torch.tensor([[-2, -0.5, 0, 0.5, 2, 7]])
    _, slopes = GradientEngine(rectifier, 1, [0.5]).gradients(inputs, lambda outputs: outputs.sum(dim=1))
    assert_close(slopes, SMOOTHED_SLOPE * torch.tensor([[0, 0.25, 0.5, 0.75, 1, slope_at_seven]]))


def test_smoothing_follows_the_scale_of_each_layer():
    small, large = calibrate(lambda x: (10 * x + 3).relu() + (100 * x).relu(), batch(2)[0], 0.4)
    assert large == pytest.approx(10 * small, rel=1e-3)


@pytest.mark.parametrize("smoothing", [-1, float("nan"), float("inf")])
def test_impossible_smoothing_is_refused(smoothing):
    with pytest.raises(ValueError, match="Smoothing"):
        gradient_engine(toy(), SIDE, CPU, smoothing)


def test_an_error_in_the_loss_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        gradient_engine(toy(), SIDE, CPU).gradients(batch(4)[0], lambda logits: 1 / 0)


@pytest.mark.parametrize("smoothing", [0, 0.4])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_half_precision_keeps_tiny_and_huge_gradients(device, smoothing, monkeypatch):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    network = toy()
    pixels, labels, _ = batch(4)
    weights = torch.tensor([1e-12, 1, 1e9, 0])
    reference = gradient_engine(network, SIDE, CPU, smoothing)
    if device == "cuda":
        engine = gradient_engine(copy.deepcopy(network).cuda(), SIDE, torch.device(device), smoothing)
    else:  # The same arithmetic, without CUDA graphs.
        monkeypatch.setattr(
            torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=2**30)
        )
        probes = probe_pictures(2, SIDE, CPU)
        program = record(network, probes)
        engine = CudaEngine(program, probes, calibrate(program, probes, smoothing), capturable=False)

    # All calls come first, so that a result overwritten by a later replay is noticed.
    batches = [pixels, 255 - pixels]
    results = [
        engine.gradients(part.to(device), loss, labels.to(device), weights.to(device)) for part in batches
    ]
    for part, (logits, gradients) in zip(batches, results, strict=True):
        expected_logits, expected_gradients = reference.gradients(part, loss, labels, weights)
        assert_close(engine.logits(part.to(device)).cpu(), expected_logits)
        assert_close(logits.cpu(), expected_logits, 0.01)
        assert_close(gradients.cpu(), expected_gradients, 0.15)


@pytest.fixture(autouse=True)
def two_threads_to_share_pictures_between():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)
