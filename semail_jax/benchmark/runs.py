"""Parts of a whole run: its start, its cycles and an evaluation."""

import contextlib
import tempfile
import time
from collections.abc import Iterator

import jax

from semail_jax.agents import make_agent
from semail_jax.benchmark.timing import Figures, seconds_of
from semail_jax.config import Config
from semail_jax.training.evaluation import Evaluator
from semail_jax.training.inputs import load_inputs
from semail_jax.training.learner import Learner
from semail_jax.training.run_folder import RunFolder
from semail_jax.training.simulators import make_collector
from semail_jax.training.trainer import Trainer


def measure_start(config: Config, cache: str, launched: float) -> Figures:
    """From `launched`, a time before this process began, until the first updates are under way."""
    jax.config.update("jax_compilation_cache_dir", cache)
    calls = []
    with _trainer(config) as trainer:
        trainer.cycle(lambda _: calls.append(time.time()))
    return {"first_update_seconds": calls[0] - launched}


def measure_run(config: Config) -> Figures:
    """Extrapolates from the third cycle, when nothing is left to compile. Evaluations are extra."""
    with _trainer(config) as trainer:
        *_, seconds = (seconds_of(lambda: trainer.cycle(lambda _: None)) for _ in range(3))
    cycles = config.steps / (config.train.episodes_per_cycle * config.train.episode_steps)
    return {"cycle_seconds": seconds, "extrapolated_minutes": cycles * seconds / 60}


def measure_evaluation(config: Config) -> Figures:
    """A first evaluation also compiles, and plays the expert and the random policy."""
    agent, background, train = make_agent(config), load_inputs(config).background, config.train
    state, collector = Learner(agent, config).initial_state(), make_collector(config, agent)
    evaluator = Evaluator(collector, agent, train.window, train.evaluation_episodes, config.seed)
    return {
        name: seconds_of(lambda: evaluator(state, background))
        for name in ("first_seconds", "later_seconds")
    }


@contextlib.contextmanager
def _trainer(config: Config) -> Iterator[Trainer]:
    inputs = load_inputs(config)
    with tempfile.TemporaryDirectory() as path, RunFolder(path).claim(config, inputs.digests()):
        yield Trainer(config, inputs, RunFolder(path))
