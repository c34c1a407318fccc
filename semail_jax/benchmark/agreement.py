"""Checks that an accelerator computes what the CPU does."""

import functools

import jax
import numpy as np
import optax

from semail_jax.benchmark.simulation import poses
from semail_jax.benchmark.timing import Figures, isolated
from semail_jax.benchmark.update import Updater
from semail_jax.config import Config, override
from semail_jax.envs.env import make_env

ENVS = 16
# The most that each may differ by: a joint's position, the mean pixel in levels of 255, and the
# gradient of all parameters relative to its length, which bfloat16 rounds.
LIMITS = {"positions": 1e-4, "pixels": 0.5, "gradient": 0.1}


def measure_agreement(config: Config) -> Figures:
    config = override(config, {"train.updates_per_call": 1})
    here, cpu = (isolated(functools.partial(_outcome, config, on_cpu)) for on_cpu in (False, True))
    errors = {
        "positions": float(np.abs(here["positions"] - cpu["positions"]).max()),
        "pixels": float(np.abs(here["pixels"].astype(int) - cpu["pixels"]).mean()),
        "gradient": float(
            np.linalg.norm(here["gradient"] - cpu["gradient"]) / np.linalg.norm(cpu["gradient"])
        ),
    }
    agrees = all(errors[name] < limit for name, limit in LIMITS.items())
    return {"agrees": agrees, "errors": errors, "limits": LIMITS, "device": here["device"]}


def _outcome(config: Config, on_cpu: bool) -> Figures:
    if on_cpu:
        jax.config.update("jax_platforms", "cpu")
    env, updater = make_env(config.task, config.env), Updater(config)
    actions = np.random.default_rng(0).uniform(-1, 1, (ENVS, env.action_dim))
    states, _ = jax.jit(jax.vmap(env.step))(poses(env, ENVS), actions)
    updater()
    moments = optax.tree.get(updater.state.optimisers["model"], "mu")  # a multiple of the gradient
    return {
        "positions": np.asarray(states.physics.qpos),
        "pixels": np.asarray(jax.jit(jax.vmap(env.image))(states)),
        "gradient": np.concatenate([np.ravel(leaf) for leaf in jax.tree.leaves(moments)]),
    }
