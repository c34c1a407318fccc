"""Chooses the collector for a task."""

from semail_jax.agents.base import Agent
from semail_jax.config import Config
from semail_jax.envs.tasks import runs_on_host
from semail_jax.errors import require_choice
from semail_jax.training.collector import Collector
from semail_jax.training.dm_control_collector import DmControlCollector
from semail_jax.training.host_collector import HostCollector

AnyCollector = Collector | HostCollector


def make_collector(
    config: Config, agent: Agent | None = None, simulator: str = "mjx"
) -> AnyCollector:
    """By default, a task runs in its own simulator, even where that is not MJX."""
    require_choice("simulator", simulator, ("mjx", "dm_control"))
    if simulator == "dm_control":
        return DmControlCollector(config, agent)
    return (HostCollector if runs_on_host(config.task) else Collector)(config, agent)
