"""Media of random pixels."""

import av
import numpy as np
from PIL import Image


def noise_image(path, size, seed):
    # Coarse, so that it survives a resize.
    blocks = np.random.default_rng(seed).integers(0, 256, (6, 6, 3), dtype=np.uint8)
    image = Image.fromarray(blocks).resize(size, Image.Resampling.NEAREST)
    if path is None:
        return image
    image.save(path)
    return path


def noise_video(path, seconds, fps):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("mpeg4", rate=fps)
        stream.width, stream.height = 64, 48
        for index in range(seconds * fps):
            frame = av.VideoFrame.from_image(noise_image(None, (64, 48), seconds + index))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
