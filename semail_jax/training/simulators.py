"""Chooses the collector for a task."""

import jax

from semail_jax.agents.base import Agent
from semail_jax.config import Config
from semail_jax.envs.tasks import runs_on_host
from semail_jax.errors import require_choice
from semail_jax.training.collector import Collector
from semail_jax.training.dm_control_collector import DmControlCollector
from semail_jax.training.host_collector import HostCollector
from semail_jax.training.native_collector import NativeCollector

AnyCollector = Collector | HostCollector

COLLECTORS = {"mjx": Collector, "mujoco": NativeCollector, "dm_control": DmControlCollector}
# MJX takes about as long for one environment as for a thousand, so it gains only on many.
FEWEST_ENVS_FOR_MJX = 1024  # on each accelerator


def make_collector(
    config: Config, agent: Agent | None = None, simulator: str | None = None
) -> AnyCollector:
    """A Gymnasium task has a simulator of its own."""
    simulator = chosen_simulator(config) if simulator is None else simulator
    require_choice("simulator", simulator, COLLECTORS)
    if runs_on_host(config.task) and simulator != "dm_control":
        return HostCollector(config, agent)
    return COLLECTORS[simulator](config, agent)


def chosen_simulator(config: Config) -> str:
    if config.train.simulator != "auto":
        return config.train.simulator
    many = config.train.envs >= FEWEST_ENVS_FOR_MJX * jax.device_count()
    return "mjx" if many and jax.default_backend() != "cpu" else "mujoco"
