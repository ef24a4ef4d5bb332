import wave

import av
import numpy as np
import pytest
from shared_data import shared_data

from vlrl.media import check_medium, load_video, media_size, video_duration, videos
from vlrl.records import InputError, Medium


def write_video(path, frames, rate, codec="libx264", size=(64, 32), muxer=None, **options):
    """Each frame shows its own number in binary, as eight stripes."""
    with av.open(str(path), "w", options=muxer or {}) as container:
        stream = container.add_stream(codec, rate, options={"g": "12", **options})
        stream.width, stream.height = size
        for number in range(frames):
            stripes = np.unpackbits(np.uint8(number)).repeat(size[0] // 8) * 255
            pixels = np.broadcast_to(stripes[None, :, None], (size[1], size[0], 3))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels.copy())))
        container.mux(stream.encode())
    return path


def numbers_shown(video):
    stripes = (np.asarray(frame.convert("L").resize((8, 1)))[0] > 127 for frame in video.frames)
    return [np.packbits(bits).item() for bits in stripes]


def test_a_long_clip_capped_at_20_frames_is_spread_evenly(tmp_path):
    video = load_video(write_video(tmp_path / "a.mp4", 200, rate=2), fps=4, max_frames=20)
    assert video.duration == 100
    assert video.times == list(range(0, 100, 5))
    assert numbers_shown(video) == list(range(0, 200, 10))


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.mp4", "libx264", {"bf": "3"}),
        ("a.mp4", "libx264", {"x264-params": "open-gop=1:b-adapt=0:scenecut=0"}),
        ("a.mkv", "libx264", {}),
        ("a.ts", "libx264", {}),
        ("a.avi", "mpeg4", {}),
        ("a.webm", "libvpx", {}),
    ],
)
def test_each_frame_is_the_one_shown_at_its_time(tmp_path, name, codec, options):
    path = write_video(tmp_path / name, 250, rate=25, codec=codec, **options)
    for count in (2, 10, 50):
        video = load_video(path, fps=25, max_frames=count)
        assert video.duration == pytest.approx(10)
        assert video.times == pytest.approx([k * 10 / count for k in range(count)])
        assert numbers_shown(video) == list(range(0, 250, 250 // count))


@pytest.mark.parametrize(
    ("name", "codec"), [("a.h264", "libx264"), ("a.avi", "libx264"), ("a.mpg", "mpeg2video")]
)
def test_reordered_frames_without_timestamps_are_nearly_in_place(tmp_path, name, codec):
    path = write_video(tmp_path / name, 250, rate=25, codec=codec, bf="2")
    video = load_video(path, fps=5, max_frames=50)
    assert video.duration == pytest.approx(10)
    assert numbers_shown(video) == pytest.approx([25 * time for time in video.times], abs=2.01)


@pytest.mark.parametrize(
    ("fps", "max_frames", "count"), [(2, 64, 6), (1.1, 64, 4), (0.01, 64, 2), (4, 7, 6), (4, 1, 2)]
)
def test_the_frame_count_is_even_and_within_bounds(tmp_path, fps, max_frames, count):
    path = write_video(tmp_path / "a.mp4", 12, rate=4)
    assert len(load_video(path, fps=fps, max_frames=max_frames).frames) == count


def test_a_clip_of_one_frame_repeats_it(tmp_path):
    video = load_video(write_video(tmp_path / "a.mp4", 1, rate=4), fps=2, max_frames=8)
    assert (video.times, video.duration) == ([0, 0], 0.25)


def test_webm_whose_header_has_no_frames_and_no_duration_loads(tmp_path):
    path = write_video(tmp_path / "a.webm", 20, rate=10, codec="libvpx", muxer={"live": "1"})
    with av.open(str(path)) as container:
        assert (container.streams.video[0].frames, container.duration) == (0, None)
    assert numbers_shown(load_video(path, fps=2, max_frames=8)) == [0, 5, 10, 15]


def test_like_takes_the_other_videos_size_and_times(tmp_path):
    donor = write_video(tmp_path / "donor.mp4", 80, rate=4)
    own = write_video(tmp_path / "own.mp4", 20, rate=10, size=(96, 48))
    video = load_video(donor, fps=2, max_frames=64, like=own)
    assert (video.times, video.duration) == ([0, 0.5, 1, 1.5], 2)
    assert {frame.size for frame in video.frames} == {(96, 48)}
    assert numbers_shown(video) == [0, 20, 40, 60]


def test_decoding_stops_at_its_deadline(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", 4, rate=4)
    monkeypatch.setattr(videos, "SECONDS_PER_PACKET", -videos.DEADLINE_SECONDS)
    with pytest.raises(InputError, match=r"a\.mp4: .*gave up"):
        load_video(path, fps=2, max_frames=8)


@pytest.mark.parametrize("muxer", [{}, {"movflags": "faststart"}])
def test_a_truncated_video_is_refused(tmp_path, muxer):
    path = write_video(tmp_path / "a.mp4", 200, rate=25, muxer=muxer)
    path.write_bytes(path.read_bytes()[:-700])
    with pytest.raises(InputError, match=r"a\.mp4: "):
        check_medium(Medium("video", path))


def test_missing_corrupt_and_sound_only_files_are_refused(tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "empty.mp4").touch()
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    causes = {
        "absent.mp4": "no such file",
        "text.mp4": "cannot be decoded",
        "empty.mp4": "cannot be decoded",
        "sound.wav": "the file holds no video",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: {cause}"):
            load_video(tmp_path / name, fps=2, max_frames=8)


@pytest.mark.parametrize(
    ("name", "size", "seconds"),
    [
        ("bottle-detection.mp4", (640, 360), 39.85),
        ("book.mkv", (640, 480), 109 / 30),
        ("bbb_176x144_128kbps_15fps_h263.3gp", (176, 144), 1),
        ("bbb_642x642_768kbps_30fps_vp9.webm", (642, 642), 3),
        ("bbb_800x640_768kbps_30fps_avc_2b_firstpts_10_sec.mp4", (800, 640), 4),
        ("sample_with_color_info.mp4", (1080, 1920), 9 / 30),
        ("sample_android_slow_motion.mp4", (1280, 720), 0.525),
        ("sample_with_colr_mdcv_and_clli.mp4", (1920, 1080), 1),
        ("bt601.mov", (640, 428), 1),
        ("bear-vp9-odd-dimensions.webm", (161, 121), 1),
    ],
)
def test_real_videos_match_decoding_every_frame(name, size, seconds):
    path = shared_data("videos") / name
    video = load_video(path, fps=30, max_frames=6)
    assert video.duration == video_duration(path) == pytest.approx(seconds, abs=0.03)
    assert {frame.size for frame in video.frames} == {media_size(Medium("video", path))} == {size}

    instants = np.arange(6) * video.duration / 6
    on_screen = {}
    with av.open(str(path)) as container:
        for number, frame in enumerate(container.decode(video=0)):
            if number == 0:
                start = frame.time
            on_screen |= {k: frame for k in range(6) if frame.time - start <= instants[k] + 1e-6}
    assert video.times == pytest.approx([frame.time - start for frame in on_screen.values()])
    clockwise = name == "sample_with_color_info.mp4"
    for ours, frame in zip(video.frames, on_screen.values(), strict=True):
        assert np.array_equal(ours, np.rot90(frame.to_ndarray(format="rgb24"), -clockwise))
