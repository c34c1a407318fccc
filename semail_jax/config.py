"""Typed, frozen settings. The defaults are the `fast` preset; `presets/` has the rest."""

import dataclasses
import math
import typing
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

from semail_jax.errors import UserError, require_choice


class Within(NamedTuple):
    low: float
    high: float = math.inf


Count = Annotated[int, Within(1)]
Natural = Annotated[int, Within(0, 2**31 - 1)]
Weight = Annotated[float, Within(0)]
Fraction = Annotated[float, Within(0, 1)]

# These change speed, and results by no more than rounding. A run may resume with others.
MACHINE_SETTINGS = (
    "train.simulator",
    "train.updates_per_call",
    "train.cycles_per_checkpoint",
    "model.convolutions",
    "model.precision",
)
# What runs did before each of these settings existed. For any other, they did as its default.
EARLIER_SETTINGS = {
    "model.whitened": False,
    "model.palette": False,
    "model.spared_outline": False,
    "model.focus_weight": 0.0,
    "model.halving_updates": 0,
    "train.earliness": 1.0,
    "train.learn_while_playing": False,
    "train.simulator": "mjx",
}


@dataclasses.dataclass(frozen=True)
class EnvConfig:
    episode_steps: Count = 1000  # simulator steps
    action_repeat: Count = 2
    antialias: Annotated[int, Within(1, 4)] = 2  # rays along each side of a pixel
    shadows: bool = False
    grey_video: bool = True


@dataclasses.dataclass(frozen=True)
class ModelConfig:
    networks: Literal["patch", "conv"] = "patch"
    task_depth: Count = 24  # channels of the outermost image layer
    background_depth: Count = 16
    task_embedding: Natural = 128  # 0 leaves the encoder's features as they are
    task_memory: Count = 160  # width of the recurrent state and of the layers around it
    background_memory: Count = 96
    stochastic: Count = 30
    mask_channels: Count = 1
    # How the image networks compute. "auto" is products in float32 on a CPU, and elsewhere the
    # library's convolutions in bfloat16. Parameters and losses are always float32.
    convolutions: Literal["auto", "library", "products"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    separated: bool = True  # False is V-MAIL: one branch and one decoder
    background_sees_actions: bool = False
    # How demonstrations train the model: as half of each batch, mixed into replay, or not.
    expert_data: Literal["half", "replay", "none"] = "half"
    decode_stride: Count = 4  # decoders and the background branch see every n-th frame

    learning_rate: Weight = 1e-3
    # The rate is halved after this many updates, a third after twice as many, and so on, so that
    # z+ holds still under the heads. 0 keeps it constant.
    halving_updates: Natural = 4000
    background_only_weight: Weight = 1.0  # lambda in Equation 4; presets set it for each task
    kl_weight: Weight = 0.15
    kl_balance: Fraction = 0.8  # the prior's share of the KL gradient; 0.5 is the plain KL
    free_nats: Weight = 1.0
    bounded_task_colours: bool = True
    mask_penalty: Weight = 0.012
    whitened: bool = True  # the task encoder's view of colour and detail
    palette: bool = True  # learns the video's colours, and fades them for the task encoder
    spared_outline: bool = True  # pixels beside the palette's agent do not count as video
    guidance_weight: Weight = 0.1  # on the mask's disagreement with the palette, if there is one
    focus_weight: Weight = 60.0  # on the share of a frame that the task encoder responds to
    inverse_weight: Weight = 400.0
    embedding_weight: Weight = 0.3
    pseudo_reward_weight: Weight = 0.0  # on separating the branches by the discriminator's reward


@dataclasses.dataclass(frozen=True)
class BehaviourConfig:
    width: Count = 192
    actor_layers: Count = 2
    actor_activation: Literal["relu", "elu"] = "relu"
    critic_layers: Count = 2
    discriminator_layers: Count = 2
    initial_std: Annotated[float, Within(1e-3)] = 0.05
    min_std: Weight = 0.2
    action_noise: Weight = 0.0  # added while collecting

    learning_rate: Weight = 5e-4
    horizon: Count = 3
    discount: Annotated[float, Within(0, 0.999)] = 0.97
    return_lambda: Fraction = 0.25  # how far returns rest on imagined rewards, not on the critic
    critic: Literal["replayed", "imagined", "none"] = "replayed"  # what the critic is fitted to
    critic_target_rate: Fraction = 0.02
    actor_average_rate: Fraction = 0.005  # 1 acts with the latest weights
    reward: Literal["probability", "log_probability", "logit"] = "logit"
    judge_actions: bool = False  # whether the discriminator sees actions beside states
    penalty: Literal["inputs", "weights"] = "inputs"  # whose gradient the discriminator pays for
    penalty_weight: Weight = 1.0
    cloning_weight: Weight = 1.0
    saturation_penalty: Weight = 0.02

    # Only the replayed critic uses these.
    recent_updates: Count = 512  # the heads draw from the posteriors of this many updates
    steps: Count = 4  # of the heads, in each update
    transitions: Annotated[int, Within(4)] = 32  # drawn in each step, for each window of a batch
    lookahead: Count = 3  # real rewards in the critic's target
    start_stride: Count = 8  # imagination starts from every n-th transition


@dataclasses.dataclass(frozen=True)
class SacConfig:
    """The policy of `da_dac` and `disentangail`. All their networks learn at its rate."""

    width: Count = 192
    learning_rate: Weight = 1e-3
    target_rate: Fraction = 0.02
    discount: Annotated[float, Within(0, 0.999)] = 0.97


@dataclasses.dataclass(frozen=True)
class DaDacConfig:
    """Its encoder follows `model.networks`, `model.task_depth` and `model.whitened`."""

    features: Count = 50
    shift: Annotated[int, Within(0, 32)] = 4  # pixels
    penalty_weight: Weight = 10.0


@dataclasses.dataclass(frozen=True)
class DisentangailConfig:
    networks: Literal["pixel", "patch", "pooled"] = "pixel"
    depth: Count = 8


@dataclasses.dataclass(frozen=True)
class ThirdPersonConfig:
    """The discriminator of `gail` and the `tpil` methods. The defaults are `gail`'s."""

    networks: Literal["patch", "pooled"] = "patch"
    depth: Count = 8
    width: Count = 128
    learning_rate: Weight = 1e-3
    reward: Literal["probability", "log_probability"] = "probability"
    difference: bool = False  # whether it sees the difference of two frames, in place of both
    colour_blind: bool = False  # of that difference, it then sees only which pixels changed
    domain_weight: Weight = 0.0  # above zero, it also needs a non-expert in the expert's domain
    reversal: Weight = 0.2  # of the domain head's gradient
    bottleneck: bool = False
    code_size: Count = 16
    information_limit: Weight = 0.5  # I_c, in nats
    beta_rate: Weight = 1e-3


@dataclasses.dataclass(frozen=True)
class TrpoConfig:
    width: Count = 32
    initial_std: Annotated[float, Within(1e-3)] = 0.3
    min_std: Weight = 0.0  # of noise that is added to the learned noise
    max_kl: Annotated[float, Within(1e-6)] = 0.01
    discount: Fraction = 0.99
    advantage_lambda: Fraction = 0.97
    calibration_steps: Count = 1024  # the first of each random episode, which scale observations


@dataclasses.dataclass(frozen=True)
class TrainConfig:
    envs: Count = 16  # episodes played at once
    # What steps the physics: MJX on the device, or C MuJoCo on the host. "auto" is the faster.
    simulator: Literal["auto", "mjx", "mujoco"] = "auto"
    demonstrations: Count = 10  # recorded by the shipped expert when `demos` is not given
    # Practice episodes may be shorter than scored ones: after a fall, little is left to learn.
    episode_steps: Count = 250
    prefill_episodes: Count = 32  # the first cycle's, played at random
    episodes_per_cycle: Count = 32
    updates_per_episode: Count = 8
    # A cycle's updates then run beside its episodes, and so learn only from earlier ones.
    learn_while_playing: bool = True
    updates_per_call: Count = 32  # changes speed, never results
    batch: Count = 8  # windows of replay, and as many of demonstrations
    window: Annotated[int, Within(3)] = 16
    earliness: Annotated[float, Within(1)] = 1.5  # above 1, windows favour the start of an episode
    gradient_clip: Weight = 100.0
    replay_episodes: Count = 800
    evaluation_episodes: Count = 16
    cycles_per_evaluation: Count = 16
    cycles_per_checkpoint: Count = 1  # a run also saves when it ends or is told to stop


@dataclasses.dataclass(frozen=True)
class Config:
    """One run. Build it with `make_config`, which applies the preset and the method."""

    task: str = "cheetah_run"
    method: str = "semail"
    preset: str = "fast"
    seed: Natural = 0
    steps: Count = 1_000_000  # simulator steps, action repeat included
    demos: str | None = None
    prior_demos: str | None = None  # a non-expert in the domain of `demos`
    demo_camera: str | None = None  # which images of `demos`, where they hold several
    videos: str | None = None  # None is the built-in scene, and "none" is no video
    demo_videos: str | None = None  # None is the same as `videos`
    domain: str = "default"
    demo_domain: str | None = None  # None is the same as `domain`
    env: EnvConfig = EnvConfig()
    model: ModelConfig = ModelConfig()
    behaviour: BehaviourConfig = BehaviourConfig()
    sac: SacConfig = SacConfig()
    da_dac: DaDacConfig = DaDacConfig()
    disentangail: DisentangailConfig = DisentangailConfig()
    third_person: ThirdPersonConfig = ThirdPersonConfig()
    trpo: TrpoConfig = TrpoConfig()
    train: TrainConfig = TrainConfig()


def flatten(config: Any) -> dict[str, Any]:
    """Every setting under its dotted name."""
    flat: dict[str, Any] = {}
    for name, value in vars(config).items():
        if dataclasses.is_dataclass(value):
            flat |= {f"{name}.{inner}": leaf for inner, leaf in flatten(value).items()}
        else:
            flat[name] = value
    return flat


def override(config: Any, settings: Mapping[str, Any], prefix: str = "") -> Any:
    """A copy with dotted names replaced. Values are checked, and may be command-line text."""
    hints = typing.get_type_hints(type(config), include_extras=True)
    for path, value in settings.items():
        name, _, rest = path.partition(".")
        is_group = dataclasses.is_dataclass(hints.get(name))
        require_choice(
            "setting", prefix + (name if is_group else path), [prefix + n for n in hints]
        )
        if is_group:
            value = override(getattr(config, name), {rest: value}, f"{prefix}{name}.")
        else:
            value = _checked(prefix + name, hints[name], value)
        config = dataclasses.replace(config, **{name: value})
    return config


def _checked(name: str, hint: Any, value: Any) -> Any:
    if hint is bool:
        require_choice(name, str(value).lower(), ("true", "false"))
        return str(value).lower() == "true"
    if typing.get_origin(hint) is Literal:
        require_choice(name, value, typing.get_args(hint))
        return value
    if typing.get_origin(hint) is Annotated:
        return _number(name, value, *typing.get_args(hint))
    return None if value is None else str(value)


def _number(name: str, value: Any, kind: type, bounds: Within) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if math.isfinite(number) and bounds.low <= number <= bounds.high and kind(number) == number:
        return kind(number)
    span = f"from {bounds.low} " + ("up" if bounds.high == math.inf else f"to {bounds.high}")
    raise UserError(f"{name} must be a {'whole ' * (kind is int)}number {span}, not {value!r}.")
