"""Pixel steps and rendering, ours and dm_control's."""

import itertools
import os
import warnings
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from semail_jax.benchmark.timing import Figures, timed
from semail_jax.config import Config, override
from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.envs import rollout
from semail_jax.envs.backgrounds import load_background
from semail_jax.envs.env import EnvState, PixelEnv, make_env
from semail_jax.envs.physics import PhysicsState
from semail_jax.envs.rollout import Playing, Step
from semail_jax.envs.tasks import runs_on_host
from semail_jax.training.players import Player
from semail_jax.training.simulators import chosen_simulator, make_collector

FRAMES_PER_CALL = 51_200


def measure_steps(config: Config, envs: int) -> Figures:
    """A pixel step is one action, held for the action repeat, and one picture."""
    config = override(config, {"train.envs": envs})
    simulator = "gymnasium" if runs_on_host(config.task) else chosen_simulator(config)
    measure = _measure_mjx if simulator == "mjx" else _measure_episodes
    actions = int(np.clip(FRAMES_PER_CALL // envs, 2, 50))
    return measure(config, actions) | {"simulator": simulator}


def _measure_mjx(config: Config, steps: int) -> Figures:
    env, envs = make_env(config.task, config.env), config.train.envs
    background = jax.device_put(load_background(config.videos, config.env.grey_video))

    def flail(memory: None, _: Step, keys: jax.Array) -> tuple[None, jax.Array]:
        return memory, jax.vmap(lambda key: jax.random.uniform(key, (env.action_dim,), minval=-1))(
            keys
        )

    play = jax.jit(lambda playing, frames: rollout.play(env, flail, playing, frames, steps))
    image = jnp.zeros((envs, IMAGE_SIZE, IMAGE_SIZE, 3), jnp.uint8)
    first = Step(image, jnp.zeros((envs, env.action_dim)), jnp.zeros(envs), poses(env, envs))
    playing = Playing(first, None, jax.random.split(jax.random.key(1), envs))

    def advance() -> Step:
        nonlocal playing
        playing, rows = play(playing, background)
        return rows

    timing = timed(advance)
    return {
        "env_steps_per_second": envs * steps / timing.seconds,
        "compile_seconds": timing.compile_seconds,
    }


def _measure_episodes(config: Config, actions: int) -> Figures:
    """Random episodes of a simulator on the host, with their resets."""
    collector, numbers = make_collector(config), range(config.train.envs)
    background = load_background(config.videos, config.env.grey_video)
    steps = min(actions * config.env.action_repeat, config.env.episode_steps)

    def play() -> Step:
        return collector.collect(Player.RANDOM, None, background, jax.random.key(0), numbers, steps)

    timing = timed(play)
    played = sum(len(episode.image) - 1 for episode in collector.episodes(play()))
    return {
        "env_steps_per_second": played / timing.seconds,
        "compile_seconds": timing.compile_seconds,
    }


def measure_rendering(config: Config, envs: int) -> Figures:
    env = make_env(config.task, config.env)
    background = jax.device_put(load_background(config.videos, config.env.grey_video))
    states, render = poses(env, envs), jax.jit(jax.vmap(env.image, (0, None)))
    timing = timed(lambda: render(states, background))
    return {"frames_per_second": envs / timing.seconds, "compile_seconds": timing.compile_seconds}


def measure_dm_control(config: Config, envs: int) -> Figures:
    """One process, drawing through OSMesa with no shadows, reflections or anti-aliasing."""
    os.environ["MUJOCO_GL"] = "osmesa"  # read on import
    from dm_control import suite

    warnings.filterwarnings("ignore", ".*settotalmass")
    simulators = [suite.load(*config.task.split("_", 1)) for _ in range(envs)]
    for simulator in simulators:
        simulator.physics.model.vis.quality.offsamples = 0
        simulator.reset()
    random, flags = np.random.default_rng(0), {"shadow": False, "reflection": False}

    def step(simulator: Any) -> np.ndarray:
        action = random.uniform(-1, 1, simulator.physics.model.nu)
        for held in itertools.repeat(action, config.env.action_repeat):
            simulator.step(held)
        return simulator.physics.render(IMAGE_SIZE, IMAGE_SIZE, 0, render_flag_overrides=flags)

    seconds = timed(lambda: list(map(step, simulators))).seconds
    for simulator in simulators:
        simulator.physics.free()  # at exit, its render thread is gone
    return {"env_steps_per_second": envs / seconds}


def poses(env: PixelEnv, count: int) -> EnvState:
    """Random poses at rest. A real reset would take as long to compile as the step."""
    qpos = jax.vmap(env.task.random_pose)(jax.random.split(jax.random.key(0), count))
    still = jnp.zeros((count, env.task.model.nv))
    return EnvState(PhysicsState(qpos, still, still), jnp.arange(count))
