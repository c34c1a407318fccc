import json

import pytest

EXPERT, RANDOM = 110, 10


def scores(value):
    return {
        "return_mean": value,
        "return_std": 2.0,
        "expert_return": EXPERT,
        "random_return": RANDOM,
        "normalized_return": (value - RANDOM) / (EXPERT - RANDOM),
        "mask_iou": None,
    }


@pytest.fixture
def write_run(tmp_path):
    """A run of 300 steps, with a one-minute cycle and an evaluation for each of `returns`."""

    def write(name, returns=(20, 60, 40), result=(), inputs=(), **settings):
        folder = tmp_path / name
        folder.mkdir(parents=True)
        usual = {"task": "cheetah_run", "method": "semail", "preset": "fast", "seed": 0}
        usual |= {"steps": 300, "videos": None, "demo_videos": None}
        digests = {"videos": "0" * 64, "demo_videos": "0" * 64} | dict(inputs)
        config = {"settings": usual | settings, "inputs": digests}
        (folder / "config.json").write_text(json.dumps(config))
        timing = {"time/collect_seconds": 20, "time/seconds_per_update": 4}
        rows = [
            {"env_steps": 100 * cycle, "updates": 10 * cycle, **timing}
            | {f"eval/{name}": score for name, score in scores(value).items()}
            for cycle, value in enumerate(returns, 1)
        ]
        (folder / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        if result is not None:
            figures = {"env_steps": 100 * len(returns), "wall_seconds": 240, **scores(returns[-1])}
            (folder / "result.json").write_text(json.dumps(figures | dict(result)))
        return folder

    return write
