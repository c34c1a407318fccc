import jax
import numpy as np
import pytest

from semail_jax import UserError, make_config
from semail_jax.data.episode import Episode
from semail_jax.presets import METHODS
from semail_jax.training.shards import ShardedReplay


def sharded(**settings):
    settings = {"train.batch": 4, "train.envs": 8, "train.replay_episodes": 8} | settings
    return ShardedReplay(make_config("cheetah_run", preset="smoke", settings=settings))


def test_each_device_holds_only_the_newest_episodes_of_its_own_rings():
    replay = sharded().allocate()
    for number in range(30):
        replay.add(number, Episode(np.zeros((3, 64, 64, 3), np.uint8), np.full((3, 6), number)))

    shards = replay.arrays.action.addressable_shards
    assert [shard.device for shard in shards] == jax.local_devices()
    held = [np.asarray(shard.data)[0, :, :, 0, 0].tolist() for shard in shards]
    assert held == [[[24, 28], [25, 29]], [[26, 22], [27, 23]]]
    assert replay.arrays.image.nbytes == 2 * replay.bytes_per_device


def test_a_replay_that_cannot_fit_is_refused_with_the_setting_to_change():
    sharded().require_room()
    with pytest.raises(UserError, match=r"Lower train\.replay_episodes"):
        sharded(**{"train.replay_episodes": 10**9}).require_room()


@pytest.mark.parametrize("method", METHODS)
def test_only_disentangail_replays_the_simulators_state(method):
    replay = ShardedReplay(make_config("reacher", method, "smoke")).allocate()
    assert (replay.arrays.observation is not None) == (method == "disentangail")
