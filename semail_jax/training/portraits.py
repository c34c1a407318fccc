"""Draws the SeMAIL paper's pictures from a run's newest checkpoint."""

import dataclasses
from pathlib import Path
from typing import Any

import jax

from semail_jax.agents import make_agent
from semail_jax.agents.world_model import WorldModelAgent
from semail_jax.agents.world_model.inspection import Inspector
from semail_jax.analysis import latent_plots, pictures
from semail_jax.data.replay import Windows
from semail_jax.envs.rollout import Step
from semail_jax.errors import UserError
from semail_jax.keys import Stream, numbered_keys, stream_key
from semail_jax.training import checkpoints
from semail_jax.training.evaluation import Evaluator
from semail_jax.training.learner import Learner
from semail_jax.training.players import Player
from semail_jax.training.run_folder import RunFolder
from semail_jax.training.simulators import make_collector

EPISODES = 4


def draw_pictures(logdir: str | Path) -> dict[str, str]:
    """Writes them to the run's `media` folder, and returns their paths."""
    folder = RunFolder(logdir)
    config = folder.read_config()
    agent = make_agent(config)
    if not isinstance(agent, WorldModelAgent):
        raise UserError(f"The pictures show a world model, and {config.method} has none.")
    state, _ = checkpoints.restore_trained(folder, agent)
    few = dataclasses.replace(config, train=dataclasses.replace(config.train, envs=EPISODES))
    collector, background = make_collector(few, agent), folder.read_background()
    key, numbers = stream_key(config.seed, Stream.EVALUATION), range(EPISODES)
    keys = numbered_keys(key, numbers)

    def play(player: Player, state: Any) -> Windows:
        return _windows(collector.collect(player, state, background, key, numbers))

    evaluation = Evaluator(collector, agent, config.train.window, EPISODES, config.seed)(
        state, background
    )
    seen = {
        "initial agent": play(Player.EXPLORING_AGENT, Learner(agent, config).initial_state()),
        "final agent": _windows(evaluation.played),
    }
    if collector.has_expert:
        seen["expert"] = play(Player.EXPERT, state)
    inspector = Inspector(agent)
    latents, imagine = jax.jit(inspector.latents), jax.jit(inspector.imagine)

    paths = {
        name: folder.media / f"{name}.png" for name in ("separation", "imagination", "latents")
    }
    paths["film"] = folder.media / "separation.gif"
    folder.media.mkdir(exist_ok=True)
    assert evaluation.separated is not None
    pictures.separation_picture(*evaluation.separated[:2]).save(paths["separation"])
    film = jax.tree.map(lambda field: field[:1, : pictures.GIF_FRAMES], seen["final agent"])
    pictures.save_separation_gif(paths["film"], *jax.jit(inspector.film)(state, film, keys[:1]))
    strips = {"imagined by the agent": imagine(state, seen["final agent"], keys)}
    if "expert" in seen:
        strips["observed of the expert"] = jax.jit(inspector.observe)(state, seen["expert"], keys)
    latent_plots.save_strips(paths["imagination"], jax.device_get(strips))
    states = {name: jax.device_get(latents(state, one, keys)) for name, one in seen.items()}
    latent_plots.save_embedding(paths["latents"], states, config.seed)
    return {name: str(path) for name, path in paths.items()}


def _windows(played: Step) -> Windows:
    return Windows(played.image, played.action)
