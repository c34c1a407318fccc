"""Linear probes of z+: what it tells of each joint, and how much of the video leaks into it."""

from pathlib import Path
from typing import Any

import jax
import mujoco
import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from semail_jax.agents import make_agent
from semail_jax.agents.world_model import WorldModelAgent
from semail_jax.agents.world_model.inspection import Inspector
from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.data.replay import Windows
from semail_jax.envs.physics import PhysicsState
from semail_jax.envs.tasks import get_task, runs_on_host
from semail_jax.errors import UserError
from semail_jax.keys import Stream, numbered_keys, stream_key
from semail_jax.training import checkpoints
from semail_jax.training.players import Player
from semail_jax.training.run_folder import RunFolder
from semail_jax.training.simulators import make_collector

EPISODES = 64
FOLDS = 4
GRID = 4  # cells along each side of the video


def probe(logdir: str | Path) -> dict[str, Any]:
    """Of a run's newest checkpoint, on fresh practice episodes."""
    folder = RunFolder(logdir)
    config = folder.read_config()
    agent = make_agent(config)
    if not isinstance(agent, WorldModelAgent):
        raise UserError(f"The probes read a world model, and {config.method} has none.")
    if runs_on_host(config.task):
        raise UserError(f"The probes need a MuJoCo task's joints, which {config.task} lacks.")
    state, progress = checkpoints.restore_trained(folder, agent)
    background, key = folder.read_background(), stream_key(config.seed, Stream.EVALUATION)
    played = make_collector(config, agent).collect(
        Player.EXPLORING_AGENT, state, background, key, range(EPISODES), config.train.episode_steps
    )

    infer = jax.jit(Inspector(agent).latents)
    latents = np.stack(
        [
            infer(state, Windows(image[None], action[None]), numbered_keys(key, [number]))[:, 0]
            for number, (image, action) in enumerate(zip(played.image, played.action, strict=True))
        ]
    )
    positions, velocities = joint_states(get_task(config.task).model, played.state.physics)
    video = None if background is None else _cells(background)[played.state.frame % len(background)]
    return {
        "env_steps": progress.env_steps,
        "position": {name: explained(latents, one) for name, one in positions.items()},
        "velocity": {name: explained(latents, one) for name, one in velocities.items()},
        "background": None if video is None else explained(latents, video),
    }


def explained(latents: np.ndarray, targets: np.ndarray) -> float | None:
    """R^2 for [episodes, time, size] arrays, or None if the targets never change.

    Whole episodes are held out: neighbouring frames are so alike that anything would be decodable.
    """
    rows, wanted = (np.concatenate(array).astype(float) for array in (latents, targets))
    if not np.ptp(wanted, axis=0).any():
        return None
    fold = np.arange(len(latents)).repeat(latents.shape[1]) % FOLDS
    predicted = cross_val_predict(Ridge(), rows, wanted, cv=PredefinedSplit(fold))
    return round(r2_score(wanted, predicted, multioutput="variance_weighted"), 3)


def joint_states(
    model: mujoco.MjModel, physics: PhysicsState
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Positions and velocities by joint. An angle is its sine and cosine, which a turn repeats."""
    qpos = np.split(np.asarray(physics.qpos), model.jnt_qposadr[1:], -1)
    qvel = np.split(np.asarray(physics.qvel), model.jnt_dofadr[1:], -1)
    names = [model.joint(number).name or str(number) for number in range(model.njnt)]
    for number in np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_HINGE):
        qpos[number] = np.concatenate([np.sin(qpos[number]), np.cos(qpos[number])], -1)
    return dict(zip(names, qpos, strict=True)), dict(zip(names, qvel, strict=True))


def _cells(frames: np.ndarray) -> np.ndarray:
    side = IMAGE_SIZE // GRID
    means = frames.reshape(len(frames), GRID, side, GRID, side, -1).mean((2, 4))
    return means.reshape(len(frames), -1)
