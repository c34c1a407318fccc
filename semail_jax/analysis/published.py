"""The SeMAIL paper's scores."""

import csv
import functools
from pathlib import Path
from typing import Literal, NamedTuple

SCORES = Path(__file__).with_name("published_scores.csv")  # links to third_party/; wheels copy it

# The paper gives final returns where the agent and the expert share their videos,
# and best normalised returns where they do not.
Measure = Literal["final_return", "best_normalized_return"]


class Published(NamedTuple):
    mean: float | None = None
    spread: float | None = None


def published(measure: Measure, task: str, method: str) -> Published:
    return _scores().get((measure, task, method), Published())


@functools.cache
def _scores() -> dict[tuple[str, str, str], Published]:
    return {
        (row["measure"], row["task"], row["method"]): Published(
            float(row["mean"]), float(row["spread"])
        )
        for row in csv.DictReader(SCORES.read_text().splitlines())
    }
