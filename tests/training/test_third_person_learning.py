"""The pendulum is learned from what the demonstrations show, and not from the reward's sign."""

import jax
import numpy as np

from semail_jax import make_config
from semail_jax.training.inputs import load_inputs
from semail_jax.training.players import Player
from semail_jax.training.run_folder import RunFolder
from semail_jax.training.trainer import Trainer

STEPS = 48
CYCLES = 30
SETTINGS = {
    "demo_domain": "default",
    "env.episode_steps": STEPS,
    "train.episode_steps": STEPS,
    "train.demonstrations": 32,
    "train.prefill_episodes": 32,
    "train.episodes_per_cycle": 32,
    "train.updates_per_episode": 1,
    "trpo.max_kl": 0.04,
}


def steps_upright(trainer):
    returns = [trainer.cycle(lambda _: None)["train/return"] for _ in range(CYCLES)]
    return np.mean(returns[-5:])


def test_the_experts_demonstrations_balance_the_pole_and_random_ones_do_not(tmp_path):
    config = make_config("inverted_pendulum", "tpil_id_vdb", settings=SETTINGS)
    inputs, folder = load_inputs(config), RunFolder(tmp_path)
    with folder.claim(config, inputs.digests()):
        trainer = Trainer(config, inputs, folder)
        assert steps_upright(trainer) > 0.6 * STEPS

        collector = trainer.collector
        played = collector.collect(Player.RANDOM, trainer.state, None, jax.random.key(0), range(32))
        misled = Trainer(config, inputs._replace(demos=collector.episodes(played)), folder)
        assert steps_upright(misled) < 0.3 * STEPS
