import av
import numpy as np
import pytest

from semail_jax import UserError
from semail_jax.data import video
from semail_jax.envs.backgrounds import load_background


def write_video(path, frames, rotation=0):
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", rate=25)
        stream.height, stream.width = frames.shape[1:3]
        stream.set_display_rotation(rotation)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())


def flat(colour, frames=3):
    return np.full((frames, 48, 80, 3), colour, np.uint8)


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


def test_a_long_clip_does_not_crowd_out_the_others(tmp_path, monkeypatch):
    monkeypatch.setattr(video, "FRAME_BUDGET", 8)
    np.save(tmp_path / "a.npy", flat(10, 50))
    np.save(tmp_path / "b.npy", flat(20, 3))
    assert load_background(str(tmp_path), True)[:, 0, 0, 0].tolist() == [10] * 4 + [20] * 3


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
