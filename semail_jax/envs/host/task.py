"""What defines a task that Gymnasium simulates."""

import contextlib
import functools
from collections.abc import Iterator

import gymnasium as gym
import numpy as np
from PIL import Image

from semail_jax.data.images import squeezed
from semail_jax.errors import UserError

DEFAULT_EPISODE_STEPS = 1000  # for an environment with no time limit of its own


class HostTask:
    """Any registered environment with continuous actions and RGB frames."""

    action_repeat = 1
    has_expert = False

    def __init__(self, env_id: str) -> None:
        self._id = env_id
        with contextlib.closing(self.make(None)) as env:
            actions, limit = env.action_space, env.spec and env.spec.max_episode_steps
            if not (isinstance(actions, gym.spaces.Box) and actions.dtype.kind == "f"):
                raise UserError(f"{env_id} must have continuous actions, not {actions}.")
            if not actions.is_bounded():
                raise UserError(f"{env_id} must have bounded actions, not {actions}.")
            if not (_is_picture(env.observation_space) or env.render_mode == "rgb_array"):
                raise UserError(f"{env_id} must observe RGB frames, or render them as rgb_array.")
            self._actions = actions
            self.action_dim = actions.low.size
            self.episode_steps = self.practice_steps = limit or DEFAULT_EPISODE_STEPS
            env.reset(seed=0)
            if not _is_picture(env.observation_space):
                with _explaining(env_id):  # many load their graphics library only now
                    env.render()

    def make(self, steps: int | None) -> gym.Env:
        """With a time limit of `steps` in place of its own."""
        with _explaining(self._id):
            make = functools.partial(gym.make, self._id, steps, disable_env_checker=True)
            with contextlib.closing(make()) as env:
                renders = "rgb_array" in env.metadata["render_modes"]
                observes = _is_picture(env.observation_space)
            return make(render_mode="rgb_array") if renders and not observes else make()

    def control(self, action: np.ndarray) -> np.ndarray:
        """Stretches [-1, 1] over the environment's own bounds."""
        low, high = self._actions.low, self._actions.high
        stretched = low + (high - low) * (action.reshape(low.shape) + 1) / 2
        return stretched.clip(low, high).astype(low.dtype)

    def picture(self, env: gym.Env, observation: np.ndarray) -> np.ndarray:
        frame = observation if _is_picture(env.observation_space) else env.render()
        return squeezed(Image.fromarray(np.asarray(frame)))

    def expert_action(self, env: gym.Env) -> np.ndarray:
        """In [-1, 1]. It means something only where `has_expert`."""
        return np.zeros(self.action_dim, np.float32)


def _is_picture(space: gym.Space) -> bool:
    return space.dtype == np.uint8 and (space.shape or ())[2:] == (3,)


@contextlib.contextmanager
def _explaining(env_id: str) -> Iterator[None]:
    try:
        yield
    except (gym.error.Error, ImportError) as error:
        raise UserError(f"Gymnasium cannot run {env_id}: {error}") from error
