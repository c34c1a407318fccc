"""What a person follows: metrics.jsonl, TensorBoard and the media folder."""

import json
from collections.abc import Mapping

import numpy as np
from tensorboardX import SummaryWriter

from semail_jax.analysis.pictures import save_rollout_gif, separation_picture
from semail_jax.training.devices import on_first_host
from semail_jax.training.evaluation import Evaluation
from semail_jax.training.run_folder import RunFolder


class Journal:
    @on_first_host
    def __init__(self, folder: RunFolder, resumed_step: int) -> None:
        """Drops rows past `resumed_step`: an interrupted run is about to write them again."""
        self._folder = folder
        self._metrics = folder.path / "metrics.jsonl"
        self._metrics.touch()
        *whole_rows, _ = self._metrics.read_text().split("\n")
        kept = [row for row in whole_rows if json.loads(row)["env_steps"] <= resumed_step]
        with folder.replacing(self._metrics) as partial:
            partial.write_text("".join(row + "\n" for row in kept))
        # Its `flush` misses what is still queued, so its own thread is left to flush.
        self._board = SummaryWriter(str(folder.path), purge_step=resumed_step + 1, flush_secs=1)

    @on_first_host
    def record(self, env_steps: int, values: Mapping[str, float | None]) -> None:
        with self._metrics.open("a") as file:
            file.write(json.dumps({"env_steps": env_steps, **values}) + "\n")
        for name, value in values.items():
            if value is not None:
                self._board.add_scalar(name, value, env_steps)

    @on_first_host
    def show(self, env_steps: int, evaluation: Evaluation) -> None:
        if separated := evaluation.separated:
            picture = separation_picture(separated.frames, separated.separation)
            picture.save(self._folder.media / "separation.png")
            self._board.add_image("separation", np.asarray(picture), env_steps, dataformats="HWC")
        save_rollout_gif(self._folder.media / "rollout.gif", np.asarray(evaluation.played.image))

    @on_first_host
    def close(self) -> None:
        self._board.close()
