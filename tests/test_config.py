import json

import pytest

from semail_jax import Config, UserError, make_config
from semail_jax.config import flatten, override
from semail_jax.presets import METHODS, PRESETS


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("method", METHODS)
def test_settings_survive_json(preset, method):
    config = make_config("walker_run", method, preset, {"videos": "my clips"})
    assert override(Config(), json.loads(json.dumps(flatten(config)))) == config


def test_text_is_read_as_the_settings_type():
    settings = {"steps": "1e5", "env.shadows": "True", "model.free_nats": "2"}
    config = make_config("cheetah_run", settings=settings)
    assert repr((config.steps, config.env.shadows, config.model.free_nats)) == "(100000, True, 2.0)"


def test_the_task_sets_the_background_only_weight_and_no_bor_removes_it():
    assert make_config("walker_run", preset="paper").model.background_only_weight == 0.25
    assert make_config("walker_run", "semail_no_bor").model.background_only_weight == 0


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("modle.free_nats", 1, "Unknown setting 'modle.free_nats'.*model"),
        ("model.nats", 1, "Unknown setting 'model.nats'.*model.free_nats"),
        ("model", 1, "Unknown setting"),
        ("seed.x", 1, "Unknown setting"),
        ("model.networks", "vit", "patch, conv"),
        ("env.shadows", "maybe", "true, false"),
        ("train.batch", "2.5", "whole number"),
        ("train.replay_episodes", 15, "at least train.prefill_episodes"),
        ("train.batch", 0, "from 1 up"),
        ("behaviour.discount", 1, "from 0 to 0.999"),
        ("model.learning_rate", "nan", "number"),
        ("train.window", 15, "multiple of model.decode_stride"),
        ("train.window", 256, "126 frames"),
        ("task", "walker_run", "own flags"),
    ],
)
def test_bad_settings_name_the_cause(name, value, message):
    with pytest.raises(UserError, match=message):
        make_config("cheetah_run", settings={name: value})
