"""Imitation learners, behind one interface."""

from semail_jax.agents.base import Agent
from semail_jax.agents.model_free import CloningAgent, DaDacAgent, DisentangailAgent
from semail_jax.agents.third_person import ThirdPersonAgent
from semail_jax.agents.world_model import WorldModelAgent
from semail_jax.config import Config
from semail_jax.envs.registry import any_task
from semail_jax.envs.tasks import get_task
from semail_jax.presets import Family, family_of

AGENTS: dict[Family, type] = {
    Family.WORLD_MODEL: WorldModelAgent,
    Family.CLONING: CloningAgent,
    Family.DA_DAC: DaDacAgent,
    Family.DISENTANGAIL: DisentangailAgent,
    Family.THIRD_PERSON: ThirdPersonAgent,
}


def make_agent(config: Config, action_dim: int | None = None) -> Agent:
    family, sizes = family_of(config.method), [action_dim or any_task(config.task).action_dim]
    if family.acts_on_state:
        sizes.append(get_task(config.task).observation_size)
    return AGENTS[family](config, *sizes)
