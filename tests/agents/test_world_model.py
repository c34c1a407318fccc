import functools

import jax
import numpy as np
import pytest

from semail_jax import make_config
from semail_jax.agents import make_agent
from semail_jax.agents.base import DEVICES
from semail_jax.agents.descent import clipped_adam
from semail_jax.data.replay import Batch, Windows
from semail_jax.networks import patch

KEYS = jax.random.split(jax.random.key(0), 2)
ACTIONS = 3


def windows(seed):
    random = np.random.default_rng(seed)
    return Windows(
        random.integers(256, size=(2, 8, 64, 64, 3), dtype=np.uint8),
        random.uniform(-1, 1, (2, 8, ACTIONS)).astype(np.float32),
    )


def scrambled(tree, seed):
    random = np.random.default_rng(seed)
    return jax.tree.map(lambda leaf: random.normal(0, 0.2, leaf.shape).astype(leaf.dtype), tree)


@functools.cache
def learner(method):
    """An agent with random weights, and its update."""
    agent = make_agent(make_config("cheetah_run", method, "smoke"), ACTIONS)
    state = jax.tree.map(
        lambda leaf: np.zeros(leaf.shape, leaf.dtype), jax.eval_shape(agent.init, KEYS[0])
    )
    update = jax.vmap(agent.update, None, None, axis_name=DEVICES, axis_size=1)
    params = scrambled(state.params, 0)
    return agent, state._replace(params=params, average_actor=params["actor"]), jax.jit(update)


def same(first, second):
    return jax.tree.all(jax.tree.map(np.array_equal, first, second))


@pytest.mark.parametrize(("method", "unchanged"), [("semail", True), ("semail_no_act", False)])
def test_actions_reach_the_background_state_only_without_act(method, unchanged):
    agent, state, _ = learner(method)
    infer = jax.jit(
        lambda seen: agent.model.apply(state.params["model"], seen, KEYS, method="infer")
    )
    before, after = infer(windows(0)), infer(windows(0)._replace(action=windows(1).action))
    assert same(before.background, after.background) == unchanged
    assert not same(before.task.latent, after.task.latent)


def test_the_policy_and_discriminator_are_unchanged_by_the_background_branch():
    agent, state, update = learner("semail")
    batch = Batch(windows(0), windows(1), KEYS)
    act = jax.jit(agent.act)

    def outcome(branch):
        parts = state.params["model"]["params"]
        changed = {name: scrambled(part, 1) for name, part in parts.items() if branch in name}
        altered = state._replace(params=state.params | {"model": {"params": parts | changed}})
        image, action = (field[:, 0] for field in batch.replay[:2])
        updated, _ = update(altered, batch)
        learned = {name: updated.optimisers[name] for name in ("actor", "discriminator", "critic")}
        return act(altered, agent.initial_memory(2), image, action, KEYS, False)[1], learned

    original = outcome("nothing")
    assert same(original, outcome("background"))
    assert not any(map(same, original, outcome("task")))


@pytest.mark.parametrize(("method", "unchanged"), [("semail", False), ("semail_no_exp_m", True)])
def test_demonstrations_train_the_model_unless_ablated(method, unchanged):
    _, state, update = learner(method)
    first, second = (update(state, Batch(windows(0), windows(seed), KEYS))[0] for seed in (1, 2))
    assert same(first.optimisers["model"], second.optimisers["model"]) == unchanged
    assert not same(first.optimisers["discriminator"], second.optimisers["discriminator"])


def test_the_learning_rate_halves_and_then_falls_to_a_third():
    optimiser = clipped_adam(0.6, clip=100, halving_steps=2)
    state, steps = optimiser.init(0.0), []
    for _ in range(5):
        step, state = optimiser.update(np.float32(1), state)
        steps.append(-float(step))
    assert steps[::2] == pytest.approx([0.6, 0.3, 0.2], rel=1e-3)


def test_a_batch_that_is_not_finite_changes_no_weight_and_leaves_no_trace():
    _, state, update = learner("semail")
    poisoned = windows(0)._replace(action=np.full_like(windows(0).action, np.nan))
    after, metrics = update(state, Batch(poisoned, windows(1), KEYS))
    assert metrics["skipped"] >= 1
    assert same(after.params["model"], state.params["model"])
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(after))
    assert update(after, Batch(windows(0), windows(1), KEYS))[1]["skipped"] == 0


def test_acting_step_by_step_follows_the_images_as_training_does():
    agent, state, _ = learner("semail")
    seen = windows(0)
    run = functools.partial(agent.model.apply, state.params["model"], method="task_states")
    whole = jax.jit(run)(seen, KEYS)
    previous = jax.tree.map(lambda field: field[3], whole)
    step, _ = agent.act(state, previous, seen.image[:, 4], seen.action[:, 4], KEYS, False)
    np.testing.assert_allclose(step.memory, whole.memory[4], atol=1e-5)


def parameter_counts(method, settings=None):
    agent = make_agent(make_config("cheetah_run", method, "paper", settings), 6)
    params = jax.eval_shape(agent.init, KEYS[0]).params
    parts = params.pop("model")["params"] | params
    return {name: sum(leaf.size for leaf in jax.tree.leaves(part)) for name, part in parts.items()}


def test_the_paper_preset_has_the_published_networks_and_nothing_else():
    assert parameter_counts("semail", {"behaviour.critic": "imagined"}) == {
        "task_encoder": 690_144,
        "task_rssm": 557_920,
        "task_decoder": 3_799_014,
        "background_encoder": 455_910,
        "background_rssm": 518_320,
        "background_decoder": 2_545_068,
        "background_only_decoder": 2_542_257,
        "mask_mixer": 7,
        "actor": 578_412,
        "critic": 413_601,
        "discriminator": 255_601,
    }


def test_ablations_drop_the_networks_that_they_do_not_use():
    full = set(parameter_counts("semail"))
    assert full - set(parameter_counts("semail_no_bor")) == {"background_only_decoder"}
    one_branch = {"task_encoder", "task_rssm", "task_decoder", "actor", "discriminator"}
    assert set(parameter_counts("vmail")) == one_branch


def test_z_order_is_invertible_and_keeps_squares_together():
    image = np.arange(64 * 64).reshape(1, 64, 64, 1)
    packed = patch.pack(image)
    np.testing.assert_array_equal(patch.unpack(packed), image)
    for patches, side in ((1, 4), (4, 8), (16, 16), (64, 32)):
        assert set(packed[0, :patches].ravel()) == set(image[0, :side, :side].ravel())
