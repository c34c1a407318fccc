"""Gymnasium's CarRacing-v3 as the SeMAIL paper sees it. It needs the `car_racing` extra."""

import warnings
from typing import Any

import gymnasium as gym
import numpy as np
from PIL import Image

from semail_jax.data.images import squeezed
from semail_jax.envs.host.driver import drive
from semail_jax.envs.host.task import HostTask

with warnings.catch_warnings():
    warnings.simplefilter("ignore", DeprecationWarning)  # from Box2D's bindings
    from gymnasium.envs.box2d import CarRacing

ZOOM_STEPS = 50  # while the camera closes in on the car
ROWS_ABOVE_PANEL = 80  # the panel shows the score and the controls


class CarRacingTask(HostTask):
    action_repeat = 2
    has_expert = True

    def __init__(self) -> None:
        super().__init__("CarRacing-v3")
        self.practice_steps = 250

    def make(self, steps: int | None) -> gym.Env:
        return _Race() if steps is None else gym.wrappers.TimeLimit(_Race(), steps)

    def picture(self, env: gym.Env, observation: np.ndarray) -> np.ndarray:
        return squeezed(Image.fromarray(env.unwrapped.pixels()[:ROWS_ABOVE_PANEL]))  # type: ignore[attr-defined]

    def expert_action(self, env: gym.Env) -> np.ndarray:
        race: Any = env.unwrapped
        hull, track = race.car.hull, np.array(race.track)[:, 2:]
        steering, gas, brake = drive(
            track, np.array(hull.position), hull.angle, hull.linearVelocity.length
        )
        return np.array([steering, 2 * gas - 1, 2 * brake - 1], np.float32)


class _Race(CarRacing):
    """Draws only when asked: a picture costs ten steps of physics, and most are never seen."""

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        observation, info = super().reset(seed=seed)
        for _ in range(ZOOM_STEPS):
            self.step(np.zeros(3))
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict]:
        """A finished lap counts as time running out. Only leaving the field terminates."""
        observation, reward, ended, _, info = super().step(action)
        finished = info.get("lap_finished", False)
        return observation, reward, ended and not finished, finished, info

    def pixels(self) -> np.ndarray:
        return super()._render("state_pixels")

    def _render(self, mode: str) -> None:
        return None
