"""A tiny classifier of tinted noise, in timm's own folder format, and pictures for it."""

import json
import os
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

SIDE = 32
CLASSES = ["red", "green", "blue", "yellow", "grey", "<b>violet</b>"]
TINTS = np.array([(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0), (0, 0, 0), (1, 0, 1)]) * 16
ROOT = Path(__file__).parents[1]
MAIN = [sys.executable, str(ROOT / "main.py")]
FIXTURES = Path(__file__).parent / "fixtures"
DATA = Path(os.environ.get("FOOLPRINT_DATA", ROOT.parent / "shared" / "data"))
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs the real photos in FOOLPRINT_DATA")


def picture(label, seed, side=SIDE):
    rng = np.random.default_rng([label, seed])
    texture = cv2.resize(rng.normal(120, 30, (16, 16)), (side, side), interpolation=cv2.INTER_CUBIC)
    return np.clip(texture[..., None] + TINTS[label], 0, 255).astype(np.uint8)


def write_pictures(folder, label, count, first_seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(first_seed, first_seed + count):
        Image.fromarray(picture(label, seed)).save(folder / f"{label}-{seed}.png")
    return folder


def write_model(folder, seed=0, side=SIDE):
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(seed)
    model = timm.create_model("test_resnet", num_classes=len(CLASSES))
    optimiser = torch.optim.Adam(model.parameters(), 3e-3)
    labels = torch.arange(len(CLASSES)).repeat(4)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    for step in range(60):
        pixels = np.stack(
            [picture(int(label), 10_000 + 24 * step + i, side) for i, label in enumerate(labels)]
        )
        loss = torch.nn.functional.cross_entropy(
            model(torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1), labels
        )
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    torch.set_num_threads(threads)
    folder.mkdir(parents=True)
    save_file(
        {name: value.contiguous() for name, value in model.state_dict().items()}, folder / "model.safetensors"
    )
    preprocessing = {
        "input_size": [3, side, side],
        "mean": [0.5] * 3,
        "std": [0.5] * 3,
        "num_classes": len(CLASSES),
    }
    config = {"architecture": "test_resnet", "num_classes": len(CLASSES), "label_names": CLASSES}
    (folder / "config.json").write_text(json.dumps({**config, "pretrained_cfg": preprocessing}))
    return str(folder)


def write_video(path, frames, rate=30):
    height, width, _ = frames[0].shape
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"FFV1"), rate, (width, height))
    for frame in frames:
        writer.write(np.ascontiguousarray(frame[..., ::-1]))
    writer.release()
    return path


def framed(square, margin=40):
    """As a camera sees a picture that fills its central square."""
    return np.pad(square, ((0, 0), (margin, margin), (0, 0)), constant_values=200)


def write_function(path, model, *, sealed=False):
    """The toy classifier as a user's own BGR module, which leaves a mark when it is built."""
    path.write_text(f"""
import pathlib, timm, torch

class Mine(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = timm.create_model({f"local-dir:{model}"!r}, pretrained=True)

    def forward(self, pixels):
        return self.inner(torch.tensor(pixels.detach().numpy()).flip(1) if {sealed} else pixels.flip(1))

def build():
    pathlib.Path(__file__).with_suffix(".ran").touch()
    return Mine(), {CLASSES!r}, dict(size={SIDE}, mean=[127.5], std=[127.5], scale=255, channels="bgr")
""")
    return f"{path}:build"
