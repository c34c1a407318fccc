"""A batch of Gymnasium environments that each play one episode."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from semail_jax.data.episode import IMAGE_SIZE
from semail_jax.envs.host.task import HostTask


class HostState(NamedTuple):
    """Once an episode is over, its last row repeats with no reward."""

    repeated: np.ndarray
    terminated: np.ndarray  # the task has ended, as opposed to its time
    truncated: np.ndarray
    expert_action: np.ndarray


class HostEnvs:
    def __init__(
        self, task: HostTask, count: int, steps: int, action_repeat: int, drawn: bool = True
    ) -> None:
        """Unless `drawn`, every image is black."""
        self._envs = gym.vector.SyncVectorEnv(
            [lambda: _OneEpisode(task, steps, action_repeat, drawn)] * count
        )

    def reset(self, seeds: Sequence[int]) -> tuple[np.ndarray, HostState]:
        """Returns the images and the state."""
        images, info = self._envs.reset(seed=list(seeds))
        return images, _state(info)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, HostState]:
        """Takes actions in [-1, 1], and returns the images, the rewards and the state."""
        images, rewards, _, _, info = self._envs.step(actions)
        return images, rewards.astype(np.float32), _state(info)

    def close(self) -> None:
        self._envs.close()


class _OneEpisode(gym.Wrapper):
    """Reports its end in `info` alone, so that the vector neither restarts nor draws it again."""

    def __init__(self, task: HostTask, steps: int, action_repeat: int, drawn: bool) -> None:
        super().__init__(task.make(steps))
        self._task, self._action_repeat, self._drawn = task, action_repeat, drawn
        self._image = np.zeros((IMAGE_SIZE, IMAGE_SIZE, 3), np.uint8)
        self.observation_space = gym.spaces.Box(0, 255, self._image.shape, np.uint8)
        self.action_space = gym.spaces.Box(-1, 1, (task.action_dim,))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        self._look(self.env.reset(seed=seed)[0], False, False)
        return self._image, self._info

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict]:
        if self._info["terminated"] or self._info["truncated"]:
            return self._image, 0.0, False, False, self._info | {"repeated": True}
        total = 0.0
        for _ in range(self._action_repeat):
            observation, reward, *ended, _info = self.env.step(self._task.control(action))
            total += float(reward)
            if any(ended):
                break
        self._look(observation, *map(bool, ended))
        return self._image, total, False, False, self._info

    def _look(self, observation: np.ndarray, terminated: bool, truncated: bool) -> None:
        if self._drawn:
            self._image = self._task.picture(self.env, observation)
        self._info: dict[str, Any] = {
            "repeated": False,
            "terminated": terminated,
            "truncated": truncated,
            "expert_action": self._task.expert_action(self.env),
        }


def _state(info: dict[str, np.ndarray]) -> HostState:
    return HostState(*(info[name] for name in HostState._fields))
