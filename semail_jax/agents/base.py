"""What the training loop asks of an agent. Every method is a pure function."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, runtime_checkable

import jax

from semail_jax.data.replay import Batch, Windows

DEVICES = "devices"  # the mapped axis that `update` runs under

Params = Any
Metrics = dict[str, jax.Array]


def on_one_device(function: Callable[[], Any]) -> Any:
    """Calls a function that averages over `DEVICES`, such as a loss that initialises weights."""
    return jax.vmap(function, axis_name=DEVICES, axis_size=1, out_axes=None)()


class Separation(NamedTuple):
    """How a model explains some frames of each window, as [batch, frames, height, width, ...]
    in [0, 1]. A model with one branch has only a reconstruction."""

    times: jax.Array  # which frames of the window
    reconstruction: jax.Array
    task_part: jax.Array | None = None
    mask: jax.Array | None = None
    background: jax.Array | None = None


class Rollouts(NamedTuple):
    """Whole episodes, [episodes, time, ...], for a policy on state. They have no reward."""

    image: jax.Array
    action: jax.Array  # action[t] produced image[t] and observation[t]
    observation: jax.Array


class Agent(Protocol):
    @property
    def demos_in_replay(self) -> bool:
        """Whether `Batch.replay` is drawn from the union of replay and demonstrations."""

    def init(self, key: jax.Array) -> Any:
        """The learner's whole state: parameters and optimiser states."""

    def update(self, state: Any, batch: Batch) -> tuple[Any, Metrics]:
        """One step on this device's share of the batch.

        The metric `skipped` is above zero if a step was left out for not being finite.
        """

    def initial_memory(self, batch: int) -> Any: ...

    def act(
        self,
        state: Any,
        memory: Any,
        observations: jax.Array,
        previous_actions: jax.Array,
        keys: jax.Array,
        explore: jax.Array,
    ) -> tuple[Any, jax.Array]:
        """The next memory and actions, for a batch of environments.

        Observations are images, but for a family that acts on state.
        """


@runtime_checkable
class OnPolicy(Protocol):
    """An agent that acts on the task's state, and learns from each cycle's episodes once."""

    def calibrate(self, state: Any, rollouts: Rollouts) -> tuple[Any, Metrics]:
        """After the first cycle's updates, on its random episodes."""

    def reinforce(self, state: Any, rollouts: Rollouts) -> tuple[Any, Metrics]:
        """After each later cycle's updates, on this device's share of its episodes."""


@runtime_checkable
class Separating(Protocol):
    def separate(self, state: Any, windows: Windows, keys: jax.Array) -> Separation: ...
