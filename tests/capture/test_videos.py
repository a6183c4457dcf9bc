import struct

import cv2
import numpy as np
import pytest

from capture.sources import VideoFile
from core.images.reading import read_picture
from core.images.samples import sample_path

UPRIGHT = read_picture(sample_path("cat"), 160)[:, 32:128]
ONE = 0x10000


def phone_video(path, quarter_turns):
    """Stored as the sensor saw it, with the clockwise turn that shows it upright in the track's header."""
    stored = np.ascontiguousarray(np.rot90(UPRIGHT, quarter_turns)[..., ::-1])
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, stored.shape[1::-1])
    for _ in range(3):
        writer.write(stored)
    writer.release()
    cosine, sine = ((ONE, 0), (0, ONE), (-ONE, 0), (0, -ONE))[quarter_turns]
    content = bytearray(path.read_bytes())
    struct.pack_into(">5i", content, content.rindex(b"tkhd") + 44, cosine, sine, 0, -sine, cosine)
    path.write_bytes(content)
    return VideoFile(path)


@pytest.mark.parametrize("quarter_turns", range(4))
def test_a_phone_video_is_turned_upright(tmp_path, quarter_turns):
    frames = list(phone_video(tmp_path / "видео 1: 100%d.mov", quarter_turns).frames())
    assert [frame.pixels.shape for frame in frames] == [UPRIGHT.shape] * 3
    assert np.abs(frames[0].pixels.astype(int) - UPRIGHT).mean() < 6
