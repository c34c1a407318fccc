import av
import numpy as np
import pytest
from PIL import Image

from semail_jax import UserError
from semail_jax.data import video
from semail_jax.envs.backgrounds import load_background

CODECS = {".webm": ("libvpx", "yuv420p"), ".gif": ("gif", "rgb8")}


def write_video(path, frames, rotation=0, sound_seconds=0):
    codec, pixels = CODECS.get(path.suffix, ("mpeg4", "yuv420p"))
    options = {"movflags": "faststart"} if path.suffix.lower() in (".mp4", ".mov", ".m4v") else {}
    with av.open(path, "w", options=options) as container:
        height, width = frames.shape[1:3]
        stream = container.add_stream(codec, rate=25, pix_fmt=pixels, height=height, width=width)
        stream.set_display_rotation(rotation)
        if sound_seconds:
            sound = container.add_stream("aac", rate=8000, layout="mono")
            silence = np.zeros((1, 8000 * sound_seconds), np.float32)
            samples = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            container.mux(sound.encode(samples) + sound.encode())
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())


def flat(colour, frames=3):
    return np.full((frames, 48, 80, 3), colour, np.uint8)


def write_pictures(folder, shade_of):
    for name, shade in shade_of.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(flat(shade)[0]).save(folder / name)


def shades(path):
    return load_background(str(path), grey=True)[:, 0, 0, 0].tolist()


def test_every_clip_of_a_folder_is_loaded_in_order(tmp_path):
    (tmp_path / "vidéos 2").mkdir()
    write_video(tmp_path / "a.MP4", flat((200, 40, 40), 2))
    np.save(tmp_path / "b.npy", flat((0, 255, 0), 1))
    np.save(tmp_path / "vidéos 2" / "c.npy", np.full((3, 64, 64), 90, np.uint8))
    for litter in (".DS_Store", "._a.mp4", "notes.txt"):
        (tmp_path / litter).write_text("not a video")

    colour = load_background(str(tmp_path), grey=False)
    expected = [(200, 40, 40)] * 2 + [(0, 255, 0)] + [(90, 90, 90)] * 3
    assert colour.shape == (6, 64, 64, 3)
    np.testing.assert_allclose(colour[:, 30, 30], expected, atol=6)
    grey = load_background(str(tmp_path), grey=True)
    assert grey[2:, 30, 30].tolist() == [[150], [90], [90], [90]]


def test_a_long_clip_does_not_crowd_out_the_others(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(video, "FRAME_BUDGET", 8)
    np.save(tmp_path / "a.npy", flat(10, 50))
    np.save(tmp_path / "b.npy", flat(20, 3))
    assert load_background(str(tmp_path), True)[:, 0, 0, 0].tolist() == [10] * 4 + [20] * 3
    assert caplog.messages == [f"Only the first 4 frames are used of {tmp_path / 'a.npy'}."]


def test_decoding_stops_at_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "FRAME_BUDGET", 3)
    write_pictures(tmp_path, {f"{number}.png": number for number in range(5)})
    (tmp_path / "5.png").write_text("never opened")
    assert shades(tmp_path) == [0, 1, 2]


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".webm", ".avi", ".gif"])
@pytest.mark.parametrize(("rows", "height", "width"), [(1, 48, 80), (6, 80, 48)])
def test_each_container_gives_every_frame_whole(tmp_path, suffix, rows, height, width):
    frames = np.zeros((rows, height, width, 3), np.uint8)
    frames[::2, : height // 4] = 255
    write_video(tmp_path / f"clip{suffix}", frames)
    loaded = load_background(str(tmp_path), grey=True)[..., 0]
    np.testing.assert_allclose(loaded[:, :14].mean((1, 2)), frames[:, 0, 0, 0], atol=10)
    assert loaded[:, 18:].mean() < 10


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".avi"])
def test_a_truncated_video_is_refused(tmp_path, suffix):
    path = tmp_path / f"cut{suffix}"
    write_video(path, np.random.default_rng(0).integers(256, size=(50, 48, 48, 3), dtype=np.uint8))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UserError, match=f"cut{suffix} is truncated"):
        load_background(str(path), grey=True)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_sound_that_outlasts_the_picture_is_not_truncation(tmp_path, suffix):
    write_video(tmp_path / f"clip{suffix}", flat(90), sound_seconds=3)
    assert len(shades(tmp_path)) == 3


def test_numbered_pictures_play_in_natural_order_a_clip_at_a_time(tmp_path, caplog):
    names = ["à/f2.png", "à/f9.BMP", "à/f10.png", "é 1/left_1.png", "é 1/right_0.jpg"]
    write_pictures(tmp_path, {name: 10 * n for n, name in enumerate([*names, "à/cover.png"])})
    (tmp_path / "à" / "._f1.png").write_text("?")
    assert shades(tmp_path) == [0, 10, 20, 30, 40]
    assert caplog.messages == [f"Not read as videos: {tmp_path / 'à' / 'cover.png'}."]


def test_the_masks_of_davis_are_not_scenery(tmp_path):
    write_pictures(
        tmp_path, {"Annotations/480p/bear/00000.png": 0, "JPEGImages/480p/bear/00000.jpg": 90}
    )
    assert shades(tmp_path) == [90]


def test_pictures_beside_videos_are_named_and_left_out(tmp_path, caplog):
    np.save(tmp_path / "clip.npy", flat(10, 1))
    write_pictures(tmp_path, {"thumbnail_1.png": 20})
    assert shades(tmp_path) == [10]
    assert "thumbnail_1.png" in caplog.text


def test_a_picture_stored_on_its_side_plays_upright(tmp_path):
    frame, exif = flat(0)[0], Image.Exif()
    frame[:, 40:], exif[0x0112] = 255, 8  # orientation: a quarter turn anticlockwise
    Image.fromarray(frame).save(tmp_path / "1.jpg", exif=exif)
    loaded = load_background(str(tmp_path), grey=True)[0]
    assert loaded[:28].min() > 200 and loaded[36:].max() < 50


def test_a_video_stored_on_its_side_plays_upright(tmp_path):
    frames = flat(0)
    frames[:, :, 40:] = 255  # a quarter turn anticlockwise brings the right half to the top
    write_video(tmp_path / "phone.mp4", frames, rotation=90)
    frame = load_background(str(tmp_path / "phone.mp4"), grey=True)[0]
    assert frame[:28].min() > 200 and frame[36:].max() < 50


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("notes.txt", lambda path: path.write_text("?"), "No videos in"),
        ("cut.mp4", lambda path: path.write_bytes(b"\0" * 99), "cut.mp4 cannot be decoded"),
        ("cut.npy", lambda path: path.write_bytes(b"\x93NUMPY"), "cut.npy is damaged"),
        ("float.npy", lambda path: np.save(path, np.zeros((2, 8, 8))), "float64"),
        ("photo.npy", lambda path: np.save(path, flat(0)[0]), r"\(48, 80, 3\)"),
        ("empty.npy", lambda path: np.save(path, flat(0, 0)), "no frames"),
        ("1.png", lambda path: path.write_bytes(b"\x89PNG"), "1.png is damaged"),
        ("1.png", lambda path: Image.new("I;16", (8, 8)).save(path), "1.png has more than 8"),
        (
            "1.png",
            lambda path: write_pictures(path.parent, {"1.png": 0, "01.jpg": 0}),
            "same frame",
        ),
    ],
)
def test_bad_videos_are_refused_by_name(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(UserError, match=message):
        load_background(str(tmp_path), grey=True)


def test_the_built_in_scene_is_repeatable_textured_and_moving():
    frames = load_background(None, grey=True)
    np.testing.assert_array_equal(frames, load_background(None, grey=True))
    assert frames.std((1, 2)).min() > 15
    assert np.median(np.abs(np.diff(frames.astype(int), axis=0)).mean((1, 2))) > 2


def test_an_empty_path_does_not_mean_the_working_directory():
    with pytest.raises(UserError, match="is empty"):
        load_background("", grey=True)
