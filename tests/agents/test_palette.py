import jax
import numpy as np
import optax
import pytest

from semail_jax import make_config
from semail_jax.agents import make_agent
from semail_jax.agents.base import DEVICES, on_one_device
from semail_jax.agents.palette import LEAST_GAIN, Palette, counted_evidence
from semail_jax.data.replay import Batch, Windows

BODY = (slice(20, 40), slice(30, 36))


def scenes(agent_colour, count=8):
    """A body of one colour, whose size varies, in front of another clip in each window."""
    random = np.random.default_rng(0)
    clips = random.integers(16, 240, (count, 1, 1, 1, 3))
    images = (clips + random.integers(-16, 16, (count, 8, 64, 64, 3))).astype(np.uint8)
    for number, window in enumerate(images):
        window[:, 20 : 40 + 2 * number, BODY[1]] = agent_colour
    return images


def gains(params, images):
    return np.asarray(Palette().apply(params, images, method="gains"))[..., 0]


@jax.jit
def trained(windows):
    optimiser = optax.adam(1e-3)

    def step(state, _):
        params, moments = state
        gradient = jax.grad(Palette().apply)(params, windows, method="loss")
        steps, moments = optimiser.update(gradient, moments)
        return (optax.apply_updates(params, steps), moments), None

    start = Palette().init(jax.random.key(0), windows, method="gains")
    state = start, optimiser.init(start)
    (params, _), _ = on_one_device(lambda: jax.lax.scan(step, state, length=400))
    return params


@pytest.mark.parametrize("colour", [(200, 150, 90), (20, 60, 250), (0, 0, 0), (255, 255, 255)])
def test_an_agent_of_any_colour_is_kept_and_even_unseen_video_fades(colour):
    params = trained(scenes(colour))
    seen = gains(params, scenes(colour))
    np.testing.assert_allclose(seen[..., *BODY], 1, atol=0.01)
    np.testing.assert_allclose(seen[..., :19, :], LEAST_GAIN, atol=0.01)
    assert gains(params, np.uint8([[[250, 10, 130]]])).item() == pytest.approx(LEAST_GAIN, abs=0.01)


@pytest.mark.parametrize("grey", [False, True])
def test_only_the_small_steady_thing_counts_as_the_agent(grey):
    windows = scenes(0)
    if grey:  # every level is in every window, so none is the video's by coming and going
        windows[:] = np.random.default_rng(0).integers(256, size=(*windows.shape[:-1], 1))
    windows[..., 48:, :, :] = (30, 60, 90)  # a floor
    windows[..., *BODY, :] = np.arange(20)[:, None, None] * [8, 4, 0] + [90, 40, 10]  # shaded
    video, agent = (np.asarray(part)[..., 0] for part in Palette().apply(trained(windows), windows))
    assert agent[..., *BODY].min() > 0.8
    assert agent[..., :20, :].max() < 0.1
    assert max(agent[..., 48:, :].max(), video[..., 48:, :].max()) < 0.01


@pytest.mark.parametrize("spared", [False, True])
def test_a_limbs_blended_outline_is_spared_and_no_more(spared):
    windows = scenes(0)
    windows[..., BODY[1], :] = windows[..., :6, :]  # no body
    windows[..., 20:40, 30, :] = np.arange(20)[:, None] * [8, 4, 0] + [90, 40, 10]
    windows[..., 20:40, 31, :] = windows[..., 20:40, 30, :] // 2 + windows[..., 20:40, 31, :] // 2
    video = Palette(spared).apply(trained(windows), windows).video[..., 20:40, :, 0]
    expected = [1, 0, 0, 0, 1] if spared else [1, 1, 0, 1, 1]
    np.testing.assert_allclose(video.mean((0, 1, 2))[28:33], expected, atol=0.1)


def test_a_scene_that_never_changes_is_left_as_it_is():
    picture = np.random.default_rng(0).integers(64, 128, (64, 64, 3), np.uint8)
    still = np.broadcast_to(picture, (8, 8, 64, 64, 3))
    video, agent = Palette().apply(trained(still), still)
    assert max(video.mean(), agent.max()) < 0.01


def test_the_evidence_is_the_same_however_the_windows_are_split_over_devices():
    windows = scenes((200, 150, 90))
    windows[0, :, 22:, BODY[1]] = 0  # nearly hidden
    whole = on_one_device(lambda: counted_evidence(windows))
    split = jax.vmap(counted_evidence, axis_name=DEVICES)(windows.reshape(2, 4, *windows.shape[1:]))
    assert 0.5 < whole.video.min() < 1
    np.testing.assert_allclose(np.swapaxes(split, 0, 1), [whole, whole], rtol=1e-5)


@pytest.mark.parametrize("method", ["semail", "bc"])
def test_learners_fade_the_video_and_act_on_what_is_left(method):
    agent = make_agent(make_config("finger_spin", method, "smoke"))
    windows = Windows(scenes((200, 150, 90), 4), np.zeros((4, 8, 2), np.float32))
    keys = jax.random.split(jax.random.key(0), 4)
    state = jax.jit(agent.init, compiler_options={"xla_backend_optimization_level": 0})(keys[0])

    def is_palette(path):
        return "palette" in jax.tree_util.keystr(path)

    @jax.jit
    def act(state):
        image, action = windows.image[:, 0], windows.action[:, 0]
        return agent.act(state, agent.initial_memory(4), image, action, keys, False)[1]

    def all_video(path, leaf):
        return leaf + 1 if is_palette(path) and path[-1].key == "video" else leaf

    faded = jax.tree.map_with_path(all_video, state)
    assert not np.allclose(act(state), act(faded))

    update = jax.jit(
        lambda: on_one_device(lambda: agent.update(state, Batch(windows, windows, keys)))
    )
    leaves = jax.tree.leaves_with_path(update()[0].params)
    tables = {path[-1].key: leaf for path, leaf in leaves if is_palette(path)}
    learned = gains({"params": tables}, windows.image)
    assert learned[..., :19, :].max() < learned[..., *BODY].min() == 1
