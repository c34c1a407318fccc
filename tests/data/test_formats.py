"""Each format is written as its own project writes it, from episodes whose every row is marked.

The action that produced a frame of shade 2n is n / 100 and earned n, so a shift by one row shows.
"""

import json
import sys

import gymnasium
import h5py
import minari
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from minari.data_collector import EpisodeBuffer

from semail_jax import UserError, load_demos
from semail_jax.data.demos import inspect_demos
from semail_jax.data.episode import Episode

NO_SUCCESSOR = "0" * 22
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:minari")  # about absent authors


def marked(lengths):
    episodes = []
    for marks in np.split(np.arange(1, sum(lengths) + 1), np.cumsum(lengths)[:-1]):
        reward = np.r_[0, marks[1:]].astype(np.float32)
        image = np.tile(2 * marks.astype(np.uint8)[:, None, None, None], (1, 64, 64, 3))
        episodes.append(Episode(image, np.stack([reward, -reward], 1) / 100, reward))
    return episodes


EPISODES = marked([3, 5, 2] * 4)  # more than ten, so that 10 must sort after 9


def assert_loads(path, expected, camera=None):
    loaded = load_demos(path, camera).values()
    for episode, wanted in zip(loaded, expected, strict=True):
        for array, same in zip(episode[:3], wanted[:3], strict=True):
            np.testing.assert_array_equal(array, same, strict=True)


def resized(image, side=84):
    return np.tile(image[:, :1, :1], (1, side, side, 1))


def end_to_end(episodes):
    rows = {key: np.concatenate([getattr(e, key) for e in episodes]) for key in Episode._fields[:3]}
    is_first = np.concatenate([np.arange(len(e.image)) == 0 for e in episodes])
    return rows | {"is_first": is_first, "is_last": np.roll(is_first, -1)}


def dreamer_v3_rows(episodes):
    rows = end_to_end(episodes)
    return rows | {"action": np.roll(rows["action"], -1, 0)}


def chunk_name(number, rows, last):
    # Neither the times nor the identifiers sort in the chain's order.
    successor = NO_SUCCESSOR if last else f"{98 - number:022}"
    return f"20240101T000000F000000-{99 - number:022}-{successor}-{rows}.npz"


def write_dreamer(folder, episodes):
    for number, episode in enumerate(episodes):
        np.savez(folder / f"{number:02}.npz", **end_to_end([episode]))


def write_dreamer_v3(folder, episodes, size=7):
    rows = dreamer_v3_rows(episodes)
    starts = range(0, len(rows["image"]), size)
    for number, start in enumerate(starts):
        chunk = {key: array[start : start + size] for key, array in rows.items()}
        np.savez(folder / chunk_name(number, len(chunk["image"]), start == starts[-1]), **chunk)


def write_drq(folder, episodes):
    for number, (image, action, reward, *_) in enumerate(episodes):
        frames, rows = resized(image).transpose(0, 3, 1, 2), np.arange(len(image))
        stack = np.concatenate([frames[np.maximum(rows - age, 0)] for age in (2, 1, 0)], 1)
        scalars = {"reward": reward[:, None], "discount": np.ones((len(rows), 1), np.float32)}
        np.savez(folder / f"{number:02}.npz", observation=stack, action=action, **scalars)


def write_vd4rl(folder, episodes):
    rows = end_to_end(episodes)
    with h5py.File(folder / "shard.HDF5", "w") as file:
        frames = resized(rows["image"]).transpose(0, 3, 1, 2)
        file.create_dataset("observation", data=frames, compression="gzip")
        file.update(action=rows["action"], reward=rows["reward"], discount=np.ones(len(frames)))
        file["step_type"] = 1.0 - rows["is_first"] + rows["is_last"]


def write_robomimic(folder, episodes, cameras=("front_image",), next_obs=True):
    with h5py.File(folder / "image.hdf5", "w") as file:
        for number, (image, action, reward, *_) in enumerate(episodes):
            demo = file.create_group(f"data/demo_{number}")
            demo.update(actions=action[1:].astype(float), rewards=reward[1:].astype(float))
            demo["dones"] = reward[1:] == reward[-1]
            demo["obs/joints"], demo["obs/front_depth"] = action[1:], image[1:, ..., :1] / 255
            for camera in cameras:
                seen = resized(image) * (camera == "front_image")
                demo[f"obs/{camera}"] = seen[:-1]
                if next_obs:
                    demo[f"next_obs/{camera}"] = seen[1:]


def write_minari(folder, episodes, observe=lambda image: image, **options):
    def space(seen):
        if isinstance(seen, dict):
            return gymnasium.spaces.Dict({key: space(value) for key, value in seen.items()})
        return gymnasium.spaces.Box(0, 255, seen.shape[1:], seen.dtype)

    buffers = [
        EpisodeBuffer(
            observations=observe(resized(image, 32)),
            actions=action[1:],
            rewards=list(reward[1:]),
            terminations=list(reward[1:] == reward[-1]),
            truncations=[False] * len(reward[1:]),
        )
        for image, action, reward, *_ in episodes
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MINARI_DATASETS_PATH", str(folder))
        minari.create_dataset_from_buffers(
            "robot/marked-v0",
            buffers,
            observation_space=space(buffers[0].observations),
            action_space=gymnasium.spaces.Box(-1, 1, (2,)),
            **options,
        )


WRITERS = {
    "dreamer_npz": write_dreamer,
    "dreamerv3_npz": write_dreamer_v3,
    "drqv2_npz": write_drq,
    "vd4rl_hdf5": write_vd4rl,
    "robomimic_hdf5": write_robomimic,
    "minari": write_minari,
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_episodes(tmp_path, caplog, name):
    WRITERS[name](tmp_path, EPISODES)
    assert_loads(tmp_path, EPISODES)
    assert inspect_demos(tmp_path) == {
        "format": name,
        "episodes": 12,
        "steps": 28,
        "image_shape": [64, 64, 3],
        "action_dim": 2,
        "return_mean": pytest.approx(np.mean([episode.reward.sum() for episode in EPISODES])),
    }
    assert not caplog.text


@pytest.mark.parametrize("name", WRITERS)
def test_a_truncated_file_of_any_format_is_refused_in_one_line(tmp_path, name):
    WRITERS[name](tmp_path, EPISODES[:2])
    path = max(tmp_path.rglob("*.[nhH]*"))
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(UserError, match=rf"\A{path.parent}.* is damaged.*\Z"):
        load_demos(tmp_path)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_bad_action_in_any_format_is_refused(tmp_path, name, value):
    episodes = marked([3, 3])
    episodes[1].action[2, 0] = value
    WRITERS[name](tmp_path, episodes)
    with pytest.raises(UserError, match=rf"1(\.npz)?: some actions are NaN .* {value}"):
        load_demos(tmp_path)


@pytest.mark.parametrize(("name", "package"), [("vd4rl_hdf5", "h5py"), ("minari", "minari")])
def test_a_missing_package_is_named(tmp_path, monkeypatch, name, package):
    WRITERS[name](tmp_path, EPISODES[:1])
    for module in [module for module in sys.modules if module.startswith(package)]:
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UserError, match=f"package that is missing.*{package}"):
        load_demos(tmp_path)


@given(lengths=st.lists(st.integers(1, 6), min_size=1, max_size=4), size=st.integers(1, 9))
def test_episodes_do_not_depend_on_where_chunks_end(tmp_path_factory, lengths, size):
    folder = tmp_path_factory.mktemp("chunks")
    write_dreamer_v3(folder, marked(lengths), size)
    assert_loads(folder, marked(lengths))


def test_a_chunk_saved_while_it_grew_is_read_once_and_only_as_far_as_it_is_filled(tmp_path, caplog):
    for filled in (3, 8):
        np.savez(tmp_path / chunk_name(0, filled, True), **dreamer_v3_rows(EPISODES))
    assert_loads(tmp_path, EPISODES[:2])
    assert "-3.npz" in caplog.text


def test_episodes_are_not_joined_across_a_missing_chunk(tmp_path, caplog):
    write_dreamer_v3(tmp_path, marked([9]), size=3)
    (tmp_path / chunk_name(1, 3, False)).unlink()
    late, early = load_demos(tmp_path).values()
    np.testing.assert_allclose(
        [early.action[:, 0], late.action[:, 0]], [[0, 0.02, 0.03], [0, 0.08, 0.09]]
    )
    assert caplog.text.count("within an episode") == 2


def test_dreamer_v3s_actions_are_clipped_as_its_environments_clip_them(tmp_path):
    (episode,) = marked([3])
    write_dreamer_v3(tmp_path, [episode._replace(action=episode.action * 40)])
    (loaded,) = load_demos(tmp_path).values()
    np.testing.assert_allclose(loaded.action, [[0, 0], [0.8, -0.8], [1, -1]], rtol=1e-6)


@pytest.mark.parametrize("rows", [end_to_end, dreamer_v3_rows])
def test_without_a_chunks_name_the_idle_action_tells_the_alignment(tmp_path, rows):
    np.savez(tmp_path / "renamed.npz", **rows(EPISODES))
    assert_loads(tmp_path, EPISODES)


def test_robomimic_without_next_obs_loses_the_last_step_but_not_its_reward(tmp_path):
    write_robomimic(tmp_path, marked([4]), next_obs=False)
    (episode,) = marked([3])
    assert_loads(tmp_path, [episode._replace(reward=np.float32([0, 2, 3 + 4]))])


def test_several_cameras_are_listed_and_one_is_chosen(tmp_path):
    write_robomimic(tmp_path, EPISODES[:2], cameras=("arm_image", "front_image"))
    for camera, problem in ((None, "several cameras"), ("side", "no camera 'side'")):
        with pytest.raises(UserError, match=rf"{problem}.*demo_camera.*: arm_image, front_image\."):
            load_demos(tmp_path, camera)
    assert_loads(tmp_path, EPISODES[:2], "front_image")


def test_minari_cameras_may_lie_in_nested_observations(tmp_path):
    def observe(image):
        return {"joints": image[:, 0, 0], "pixels": {"arm": 0 * image, "front": image}}

    write_minari(tmp_path, EPISODES[:2], observe, jpeg_encoding=False)
    with pytest.raises(UserError, match="one of: pixels/arm, pixels/front"):
        load_demos(tmp_path)
    assert_loads(tmp_path / "robot/marked-v0/data/main_data.hdf5", EPISODES[:2], "pixels/front")


def test_minari_never_builds_the_environment_that_a_dataset_names(tmp_path):
    write_minari(tmp_path, EPISODES[:1])
    path = tmp_path / "robot/marked-v0/data/metadata.json"
    metadata = json.loads(path.read_text())
    del metadata["action_space"]
    path.write_text(json.dumps(metadata | {"env_spec": gymnasium.spec("Pendulum-v1").to_json()}))
    with pytest.raises(UserError, match="must state observation_space and action_space"):
        load_demos(tmp_path)


@pytest.mark.parametrize(
    ("name", "terminal"), [("vd4rl_hdf5", False), ("robomimic_hdf5", True), ("minari", True)]
)
def test_the_end_of_the_task_is_told_from_the_end_of_its_time(tmp_path, name, terminal):
    WRITERS[name](tmp_path, EPISODES[:1])
    assert [episode.terminal for episode in load_demos(tmp_path).values()] == [terminal]


@pytest.mark.parametrize(
    ("write", "key", "value", "message"),
    [
        (write_vd4rl, "step_type", None, "neither V-D4RL's"),
        (write_vd4rl, "step_type", [0, 1, 7], "other than 0, 1 and 2"),
        (write_vd4rl, "action", np.zeros((2, 2)), "image has 3 rows"),
        (write_robomimic, "data/demo_0/actions", np.zeros((3, 2)), "image has 2 rows"),
        (write_robomimic, "data/demo_0/obs/front_image", None, "no images.*joints"),
        (write_robomimic, "data/demo_0", None, "must hold demo_0"),
    ],
)
def test_an_hdf5_file_that_breaks_its_layout_is_refused(tmp_path, write, key, value, message):
    write(tmp_path, EPISODES[:1])
    (path,) = tmp_path.iterdir()
    with h5py.File(path, "a") as file:
        del file[key]
        if value is not None:
            file[key] = value
    with pytest.raises(UserError, match=f"{path.name}.*{message}"):
        load_demos(path)
