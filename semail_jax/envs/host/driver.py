"""A scripted racing driver who knows the track: pure pursuit, braking ahead of bends."""

import numpy as np

LOOK_TILES = 20
TOP_SPEED = 90.0
CORNERING = 160.0  # the sideways acceleration that the tyres are trusted with
BRAKING = 80.0  # and the deceleration
AIM_DISTANCE = 6.0
AIM_SECONDS = 0.12
STEERING_GAIN = 0.9
TRACTION = 0.25  # the steering at which gas is cut, or the rear wheels would slide


def drive(
    track: np.ndarray, position: np.ndarray, heading: float, speed: float
) -> tuple[float, float, float]:
    """Steering in [-1, 1], gas and brake in [0, 1]. `track` is the centre line, [tiles, 2]."""
    nearest = np.linalg.norm(track - position, axis=1).argmin()
    ahead = track.take(range(nearest, nearest + LOOK_TILES), 0, mode="wrap")
    legs = np.diff(ahead, axis=0)
    lengths = np.linalg.norm(legs, axis=1)
    along = np.append(0.0, lengths.cumsum()) - (position - ahead[0]) @ legs[0] / lengths[0]

    aim = [np.interp(AIM_DISTANCE + AIM_SECONDS * speed, along, axis) for axis in ahead.T]
    leftward = np.angle(complex(*(aim - position)) * np.exp(-1j * (heading + np.pi / 2)))
    steering = float(np.clip(-STEERING_GAIN * leftward, -1, 1))

    directions = np.unwrap(np.arctan2(legs[:, 1], legs[:, 0]))
    curvature = np.abs(directions[2:] - directions[:-2]) / (lengths[1:-1] + lengths[2:])
    reachable = CORNERING / (curvature + 1e-4) + 2 * BRAKING * along[1:-2].clip(0)
    surplus = speed - min(TOP_SPEED, np.sqrt(reachable.min()))
    grip = max(1 - abs(steering) / TRACTION, 0.1)
    return steering, float(np.clip(-surplus / 10, 0, grip)), float(np.clip(surplus / 10, 0, 0.8))
