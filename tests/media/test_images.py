import os
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
from PIL import ExifTags, Image
from shared_data import shared_data

from vlrl.media import content_digest, load_image, media_size
from vlrl.records import InputError, Medium

WHITE, RED, BLUE = (255, 255, 255), (255, 0, 0), (0, 0, 255)


def difference(a, b):
    return np.abs(np.asarray(a, dtype=float) - np.asarray(b, dtype=float))


def as_ffmpeg_sees(path):
    """The first frame on white, by a decoder that shares no code with Pillow."""
    with av.open(str(path)) as container:
        frame = next(container.decode(video=0))
    if frame.format.name == "rgba64be":
        rgba = frame.to_ndarray() / 257
    elif frame.format.name == "rgb48be":
        rgba = np.dstack([frame.to_ndarray() / 257, np.full((frame.height, frame.width), 255)])
    else:
        rgba = frame.to_ndarray(format="rgba").astype(float)
    opacity = rgba[..., 3:] / 255
    return rgba[..., :3] * opacity + 255 * (1 - opacity)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_exif_orientation_turns_the_image_and_its_size(tmp_path, suffix):
    stored = Image.new("RGB", (40, 20), BLUE)
    stored.paste(RED, (0, 0, 20, 20))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored.save(path := tmp_path / f"a.{suffix}", exif=exif)

    image = load_image(path)

    assert image.size == media_size(Medium("image", path)) == (20, 40)
    assert difference(image.getpixel((10, 5)), RED).max() < 10  # the left is now the top
    assert ExifTags.Base.Orientation not in image.getexif()


@pytest.mark.parametrize(
    ("mode", "options"), [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0})]
)
def test_transparent_black_is_white(tmp_path, mode, options):
    Image.new(mode, (4, 4), 0).save(tmp_path / "a.png", **options)
    assert load_image(tmp_path / "a.png").getpixel((0, 0)) == WHITE


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_sixteen_bits_are_scaled_not_clipped(tmp_path, suffix):
    Image.fromarray(np.array([[0, 257 * 100, 65535]], np.uint16)).save(tmp_path / f"a.{suffix}")
    assert np.asarray(load_image(tmp_path / f"a.{suffix}"))[0, :, 0].tolist() == [0, 100, 255]


def test_floating_point_greys_are_scaled(tmp_path):
    Image.fromarray(np.array([[0, 0.2, 1]], np.float32)).save(tmp_path / "a.tif")
    assert np.asarray(load_image(tmp_path / "a.tif"))[0, :, 0].tolist() == [0, 51, 255]


def test_an_animation_gives_its_first_frame(tmp_path):
    first, second = (Image.new("RGB", (4, 4), colour) for colour in (RED, BLUE))
    first.save(tmp_path / "a.gif", save_all=True, append_images=[second])
    assert load_image(tmp_path / "a.gif").getpixel((0, 0)) == RED


def test_like_stretches_to_the_other_files_size(tmp_path):
    Image.new("RGB", (8, 8), RED).save(donor := tmp_path / "donor.png")
    Image.new("RGB", (30, 10), BLUE).save(own := tmp_path / "own.png")
    image = load_image(donor, like=own)
    assert image.size == media_size(Medium("image", donor, like=own)) == (30, 10)
    assert image.getpixel((0, 0)) == RED


def test_drawing_on_an_image_does_not_reach_other_callers(tmp_path):
    Image.new("RGB", (4, 4), RED).save(path := tmp_path / "a.png")

    def look_then_draw(_):
        image = load_image(path)
        seen = image.getpixel((0, 0))
        image.putpixel((0, 0), BLUE)
        return seen

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(look_then_draw, range(16))) == {RED}


def test_a_rewritten_file_is_read_again(tmp_path):
    Image.new("RGB", (4, 4), RED).save(path := tmp_path / "a.bmp")
    load_image(path)
    digest = content_digest(path)
    Image.new("RGB", (4, 4), BLUE).save(path)
    os.utime(path, (1, 1))
    assert load_image(path).getpixel((0, 0)) == BLUE
    assert content_digest(path) != digest


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "bmp"])
def test_a_truncated_image_is_refused(tmp_path, suffix):
    Image.effect_noise((64, 64), 50).convert("RGB").save(path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=rf"a\.{suffix}: cannot be decoded"):
        load_image(path)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.mkdir(), "not a file"),
        (lambda path: path.touch(), "not an image"),
        (lambda path: path.write_text("<html>404</html>"), "not an image"),
        (lambda path: Image.new("RGB", (2010, 10)).save(path), "2010×10 pixels is too thin"),
    ],
)
def test_an_unusable_file_is_named_with_the_cause(tmp_path, make, cause):
    make(tmp_path / "a.png")
    with pytest.raises(InputError, match=rf"a\.png: {cause}"):
        load_image(tmp_path / "a.png")


def test_an_aspect_ratio_of_200_is_allowed(tmp_path):
    Image.new("RGB", (10, 2000)).save(tmp_path / "a.png")
    assert load_image(tmp_path / "a.png").size == (10, 2000)


def test_every_odd_image_is_rgb_at_its_reported_size():
    files = list(shared_data("odd_images").glob("*/*.*"))
    assert len(files) == 68
    for file in files:
        image = load_image(file)
        assert (image.mode, image.size) == ("RGB", media_size(Medium("image", file))), file.name


@pytest.mark.parametrize("orientation", range(2, 9))
def test_each_orientation_shows_the_same_scene(orientation):
    folder = shared_data("odd_images/exif")
    upright, turned = (load_image(folder / f"Landscape_{n}.jpg") for n in (1, orientation))
    assert difference(upright.reduce(8), turned.reduce(8)).mean() < 3


def test_pngsuite_matches_another_decoder():
    files = sorted(shared_data("odd_images/pngsuite").glob("*.png"))
    errors = {file.name: difference(load_image(file), as_ffmpeg_sees(file)).max() for file in files}
    assert {name: error for name, error in errors.items() if error > 2} == {}


@pytest.mark.parametrize(
    "name",
    ["flower.webp", "hopper.bmp", "hopper.tif", "hopper.webp", "iss634.gif", "transparent.webp"],
)
def test_other_formats_match_another_decoder(name):
    file = shared_data("odd_images/formats") / name
    assert difference(load_image(file), as_ffmpeg_sees(file)).mean() < 3


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("pil_sample_cmyk.jpg", "pil_sample_rgb.jpg"),
        ("hopper_orientation_6.webp", "hopper.bmp"),
        ("iss634.webp", "iss634.gif"),
    ],
)
def test_one_picture_in_two_formats_looks_the_same(name, twin):
    folder = shared_data("odd_images/formats")
    assert difference(load_image(folder / name), load_image(folder / twin)).mean() < 10
