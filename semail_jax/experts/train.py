"""Trains a state-based expert with SAC on the task's shaped reward."""

import math
import operator
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from tqdm import tqdm

from semail_jax.agents.sac import Sac, SacState, Transition
from semail_jax.envs.physics import Physics, PhysicsState
from semail_jax.envs.tasks import Task, get_task, task_name
from semail_jax.errors import UserError
from semail_jax.experts.policy import Expert
from semail_jax.experts.simulator import StateSimulator

STEPS = 1_440_000
ENVS = 16
ROLLOUT = 150  # agent steps; short, so that getting up from a reset is well practised
TRANSITIONS_PER_UPDATE = 4
ROUNDS_PER_EVALUATION = 15
BATCH = 256
DISCOUNT = 0.98
LOOKAHEAD = 3
CAPACITY = 400_000
START_STATES = 512


class Candidate(NamedTuple):
    steps: int
    score: float  # mean true return in C MuJoCo
    expert: Expert


def train_expert(
    task: str | type[Task],
    out: str | Path,
    steps: int = STEPS,
    seed: int = 0,
    progress_bar: bool = False,
) -> dict[str, Any]:
    """Writes the best policy that it finds to `out`, a new npz file."""
    name, out, best = task_name(task), Path(out).expanduser(), -math.inf
    if out.exists():
        raise UserError(f"{out} exists. Choose another --out.")
    if steps < 1:
        raise UserError(f"steps must be above zero, not {steps}.")
    candidates = _candidates(get_task(name), steps, seed)
    out.parent.mkdir(parents=True, exist_ok=True)
    with tqdm(total=steps, unit="step", unit_scale=True, disable=not progress_bar) as bar:
        for candidate in candidates:
            if not math.isfinite(candidate.score):
                raise UserError(f"The return of {name} is not finite. Check its reward.")
            if candidate.score > best:
                best = candidate.score
                candidate.expert.save(out)
            bar.set_postfix_str(f"best return {best:.0f}", refresh=False)
            bar.update(min(candidate.steps, steps) - bar.n)
    return {"task": name, "seed": seed, "env_steps": candidate.steps, "return_mean": best}


def _candidates(task: Task, steps: int, seed: int) -> Iterator[Candidate]:
    """Yields the policy at each evaluation, the last one after `steps` simulator steps."""
    start_key, init_key, key = jax.random.split(jax.random.key(seed), 3)
    random = np.random.default_rng(seed)
    reset = jax.jit(jax.vmap(Physics(task).start))
    starts = jax.device_get(reset(jax.random.split(start_key, START_STATES)))
    simulator = StateSimulator(task, ENVS)
    sac = Sac(task.action_dim)

    def draw_starts() -> PhysicsState:
        chosen = random.integers(START_STATES, size=ENVS)
        return jax.tree.map(lambda field: field[chosen], starts)

    @jax.jit
    def explore(actor: dict, observation: jax.Array, key: jax.Array, step: int) -> jax.Array:
        noise = jax.random.normal(jax.random.fold_in(key, step), (ENVS, task.action_dim))
        return sac.sample(actor, observation, noise)[0]

    @jax.jit
    def learn(state: SacState, batch: Transition, key: jax.Array, step: int) -> SacState:
        return sac.update(state, batch, jax.random.fold_in(key, step))

    state = sac.init(init_key, simulator.reset(draw_starts())[0])
    replay = None
    episode = task.episode_steps // task.action_repeat
    rollout = min(ROLLOUT, episode)
    round_steps = ENVS * rollout * task.action_repeat
    rounds = -(-steps // round_steps)
    for done in range(1, rounds + 1):
        act_key, learn_key = jax.random.split(jax.random.fold_in(key, done))
        observations, actions, rewards = [simulator.reset(draw_starts())], [], []
        for step in range(rollout):
            action = np.asarray(explore(state.params["actor"], observations[-1], act_key, step))
            observation, _, reward = simulator.step(action)
            observations.append(observation)
            actions.append(action)
            rewards.append(reward)
        fresh = lookahead_transitions(np.array(observations), np.array(actions), np.array(rewards))
        replay = fresh if replay is None else jax.tree.map(_append, replay, fresh)

        for step in range(ENVS * rollout // TRANSITIONS_PER_UPDATE):
            rows = random.integers(len(replay.reward), size=BATCH)
            state = learn(state, jax.tree.map(operator.itemgetter(rows), replay), learn_key, step)

        if done % ROUNDS_PER_EVALUATION == 0 or done == rounds:
            expert = Expert(jax.device_get(state.params["actor"]))
            score = _mean_return(expert, simulator, draw_starts(), episode)
            yield Candidate(done * round_steps, score, expert)


def lookahead_transitions(
    observations: np.ndarray, actions: np.ndarray, rewards: np.ndarray
) -> Transition:
    """Flattens [time, env] rollouts into transitions that span `LOOKAHEAD` steps."""
    windows = np.lib.stride_tricks.sliding_window_view(rewards, LOOKAHEAD, axis=0)
    returns = windows @ DISCOUNT ** np.arange(LOOKAHEAD, dtype=np.float32)
    transitions = Transition(
        observation=observations[:-LOOKAHEAD],
        action=actions[: len(returns)],
        reward=returns,
        discount=np.full_like(returns, DISCOUNT**LOOKAHEAD),
        next_observation=observations[LOOKAHEAD:],
    )
    return jax.tree.map(lambda field: field.reshape(-1, *field.shape[2:]), transitions)


def _append(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    return np.concatenate([old, new])[-CAPACITY:]


def _mean_return(
    expert: Expert, simulator: StateSimulator, starts: PhysicsState, steps: int
) -> float:
    act = jax.jit(expert.__call__)
    observation, total = simulator.reset(starts), 0.0
    for _ in range(steps):
        observation, reward, _ = simulator.step(np.asarray(act(observation)))
        total += float(reward.mean())
    return total
