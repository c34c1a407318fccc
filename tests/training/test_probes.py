import mujoco
import numpy as np

from semail_jax.envs.physics import PhysicsState
from semail_jax.training.probes import explained, joint_states

ROBOT = """<mujoco><worldbody><body><freejoint name="root"/><geom size="1"/>
<body><joint name="knee"/><joint type="slide"/><geom size="1"/></body>
</body></worldbody></mujoco>"""


def test_a_probe_reads_the_share_that_the_latents_hold():
    random = np.random.default_rng(0)
    latents, hidden = random.standard_normal((2, 16, 200, 5))
    assert explained(latents, 3 * latents[..., :2] + 7) == 1
    assert abs(explained(latents, latents[..., :1] + hidden[..., :1]) - 0.5) < 0.05
    assert explained(latents, np.ones((16, 200, 2))) is None


def test_recognising_an_episode_earns_nothing():
    identities = np.eye(16)[:, None].repeat(50, 1)
    targets = np.random.default_rng(0).standard_normal((16, 1, 1)).repeat(50, 1)
    assert explained(identities, targets) <= 0


def test_each_joint_gets_its_own_coordinates():
    qpos, qvel = np.arange(9.0), np.arange(8.0)
    model = mujoco.MjModel.from_xml_string(ROBOT)
    positions, velocities = joint_states(model, PhysicsState(qpos, qvel, qvel))
    np.testing.assert_equal(positions, {"root": qpos[:7], "knee": [np.sin(7), np.cos(7)], "2": [8]})
    np.testing.assert_equal(velocities, {"root": qvel[:6], "knee": [6], "2": [7]})
