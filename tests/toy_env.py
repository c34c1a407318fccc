"""A Gymnasium environment that needs no library to draw: a square slides until it hits a wall."""

import gymnasium as gym
import numpy as np

TASK = "gym:tests.toy_env:Slide-v0"
WALL = 12


class Slide(gym.Env):
    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012
    observation_space = gym.spaces.Box(-np.inf, np.inf, (1,))

    def __init__(self, render_mode=None, actions=None):
        self.render_mode = render_mode
        self.action_space = actions or gym.spaces.Box(-2, 4, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.uniform(-WALL, 0)
        return np.float32([self.place]), {}

    def step(self, action):
        """The reward is the action as it arrived."""
        self.place += action[0]
        return np.float32([self.place]), action[0], bool(self.place > WALL), False, {}

    def render(self):
        image = np.full((48, 128, 3), 50, np.uint8)
        image[16:32, int(60 + self.place) : int(68 + self.place)] = 255
        return image


gym.register("Slide-v0", Slide, max_episode_steps=30)
gym.register("Endless-v0", Slide, kwargs={"actions": gym.spaces.Box(-np.inf, np.inf, (1,))})
