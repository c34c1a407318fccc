"""Replay, divided among the devices.

Episodes are dealt in turn to a few rings, and each row of a batch always draws from the same one.
A device holds the rings of its own rows, so no image travels between devices. The number of rings
follows from the settings alone, so a batch is the same on any number of devices.
"""

import math
import os
from collections.abc import Iterable

import jax

from semail_jax.config import Config
from semail_jax.data.episode import IMAGE_SIZE, Episode
from semail_jax.data.margins import Margins
from semail_jax.data.replay import Replay
from semail_jax.envs.registry import any_task
from semail_jax.envs.tasks import get_task, runs_on_host
from semail_jax.errors import UserError
from semail_jax.presets.families import STACKED_FRAMES, Family, family_of
from semail_jax.training import devices


class ShardedReplay:
    def __init__(self, config: Config) -> None:
        train = config.train
        self.rings = math.gcd(train.batch, train.envs)  # every allowed device count divides it
        self._slots = -(-train.replay_episodes // self.rings)
        self.capacity = self.rings * self._slots
        fewest = min(train.prefill_episodes, train.episodes_per_cycle)
        self.outlasts_a_cycle = train.learn_while_playing or self.capacity > fewest
        self._rings_per_device = self.rings // jax.device_count()
        family = family_of(config.method)
        self.margins = Margins(
            before=STACKED_FRAMES - 1 if family.stacks_frames else 0,
            after_termination=train.window if runs_on_host(config.task) else 0,  # MJX never ends
        )
        rows = train.episode_steps // config.env.action_repeat + 1 + sum(self.margins)
        state_size = get_task(config.task).observation_size if family is Family.DISENTANGAIL else 0
        action_dim = any_task(config.task).action_dim
        self.bytes_per_device = self._rings_per_device * self._slots * rows * IMAGE_SIZE**2 * 3
        self._shape = ((1, self._rings_per_device, self._slots), rows, action_dim, state_size)
        self._parts: dict[int, Replay] = {}

    def require_room(self) -> None:
        if self.bytes_per_device > (room := _device_memory()):
            raise UserError(
                f"Replay needs {self.bytes_per_device / 1e9:.1f} GB on each device, which has "
                f"{room / 1e9:.1f}. Lower train.replay_episodes."
            )

    def allocate(self) -> "ShardedReplay":
        first = jax.process_index() * jax.local_device_count()
        for number, device in enumerate(jax.local_devices(), first):
            self._parts[number] = Replay.empty(*self._shape, device=device)
        return self

    def own(self, numbers: Iterable[int]) -> list[int]:
        """Those of these episodes that belong on this host."""
        return [number for number in numbers if self._place(number)[0] in self._parts]

    def add(self, number: int, episode: Episode) -> None:
        """Stores the `number`-th episode over the oldest in its ring."""
        device, ring, slot = self._place(number)
        self._parts[device] = self._parts[device].put((0, ring, slot), self.margins.around(episode))

    @property
    def arrays(self) -> Replay:
        """[local devices, rings, slots, ...], valid until the next `add`."""
        return devices.joined(list(self._parts.values()))

    def _place(self, number: int) -> tuple[int, int, int]:
        turn, ring = divmod(number, self.rings)
        return (*divmod(ring, self._rings_per_device), turn % self._slots)


def _device_memory() -> float:
    if statistics := jax.local_devices()[0].memory_stats():
        return statistics["bytes_limit"]
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / jax.local_device_count()
