"""The methods, and the family of learner that each belongs to."""

import enum
from typing import Any

from semail_jax.presets import model_free, semail, third_person

STACKED_FRAMES = 3  # that `bc` and `da_dac` see at once


class Family(enum.Enum):
    WORLD_MODEL = enum.auto()
    CLONING = enum.auto()
    DA_DAC = enum.auto()
    DISENTANGAIL = enum.auto()
    THIRD_PERSON = enum.auto()

    @property
    def acts_on_state(self) -> bool:
        """As published, such a policy sees its own state, and only its reward sees pixels."""
        return self in (Family.DISENTANGAIL, Family.THIRD_PERSON)

    @property
    def needs_actions(self) -> bool:
        return not self.acts_on_state

    @property
    def stacks_frames(self) -> bool:
        return self in (Family.CLONING, Family.DA_DAC)


FAMILY_PRESETS = {
    Family.WORLD_MODEL: semail.PRESETS,
    Family.CLONING: semail.PRESETS,
    Family.DA_DAC: model_free.DA_DAC_PRESETS,
    Family.DISENTANGAIL: model_free.DISENTANGAIL_PRESETS,
    Family.THIRD_PERSON: third_person.PRESETS,
}

# Each method's family, and what it changes in that family's preset.
METHODS: dict[str, tuple[Family, dict[str, Any]]] = {
    **{name: (Family.WORLD_MODEL, changes) for name, changes in semail.METHODS.items()},
    "bc": (Family.CLONING, {}),
    "da_dac": (Family.DA_DAC, {}),
    "disentangail": (Family.DISENTANGAIL, {}),
    **{name: (Family.THIRD_PERSON, changes) for name, changes in third_person.METHODS.items()},
}


def family_of(method: str) -> Family:
    return METHODS[method][0]
