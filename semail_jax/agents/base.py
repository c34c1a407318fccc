"""What the training loop asks of an agent. Every method is a pure function."""

from typing import Any, NamedTuple, Protocol

import jax

from semail_jax.data.replay import Batch, Windows

DEVICES = "devices"  # the mapped axis that `update` runs under

Params = Any
Metrics = dict[str, jax.Array]


class Separation(NamedTuple):
    """How a model explains some frames of each window, as [batch, frames, height, width, ...]
    in [0, 1]. A model with one branch has only a reconstruction."""

    times: jax.Array  # which frames of the window
    reconstruction: jax.Array
    task_part: jax.Array | None = None
    mask: jax.Array | None = None
    background: jax.Array | None = None


class Agent(Protocol):
    @property
    def demos_in_replay(self) -> bool:
        """Whether `Batch.replay` is drawn from the union of replay and demonstrations."""

    def init(self, key: jax.Array) -> Any:
        """The learner's whole state: parameters and optimiser states."""

    def update(self, state: Any, batch: Batch) -> tuple[Any, Metrics]:
        """One step on this device's share of the batch."""

    def initial_memory(self, batch: int) -> Any: ...

    def act(
        self,
        state: Any,
        memory: Any,
        images: jax.Array,
        previous_actions: jax.Array,
        keys: jax.Array,
        explore: jax.Array,
    ) -> tuple[Any, jax.Array]:
        """The next memory and actions, for a batch of environments."""

    def separate(self, state: Any, windows: Windows, keys: jax.Array) -> Separation: ...
