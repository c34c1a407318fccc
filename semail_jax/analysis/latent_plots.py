"""The SeMAIL paper's Figures 5 and 7."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from semail_jax.agents.world_model.inspection import Strip

ROWS = 2  # episodes of each kind
POINTS = 400  # of each kind
PERPLEXITY = 30


def save_strips(path: Path, strips: Mapping[str, Strip]) -> None:
    columns = max(len(strip.pictures) for strip in strips.values())
    figure = Figure(figsize=(columns, 2.8 * len(strips) + 0.3), layout="constrained")
    figure.supxlabel("Step by step, with the discriminator's probability of the expert")
    for part, (name, strip) in zip(
        figure.subfigures(len(strips), 1, squeeze=False).ravel(), strips.items(), strict=True
    ):
        part.suptitle(f"Task states, {name}")
        for (episode, time), axes in np.ndenumerate(part.subplots(ROWS, len(strip.pictures))):
            axes.imshow(strip.pictures[time, episode])
            axes.set_title(f"{strip.probabilities[time, episode]:.2f}", fontsize=9, pad=2)
            axes.set_axis_off()
    figure.savefig(path, dpi=110)


def save_embedding(path: Path, latents: Mapping[str, np.ndarray], seed: int) -> None:
    """One t-SNE of all kinds, from [time, episodes, features] each."""
    from sklearn.manifold import TSNE  # slow to import

    random = np.random.default_rng(seed)
    rows = [random.permutation(np.concatenate(one))[:POINTS] for one in latents.values()]
    joined = np.concatenate(rows)
    embedding = TSNE(perplexity=min(PERPLEXITY, len(joined) / 3), random_state=seed)
    figure = Figure(figsize=(6, 6), layout="constrained")
    axes = figure.subplots()
    for name, points in zip(
        latents, np.split(embedding.fit_transform(joined), len(rows)), strict=True
    ):
        axes.scatter(points[:, 0], points[:, 1], s=10, alpha=0.7, linewidths=0, label=name)
    axes.set(title="Task states, by t-SNE", xticks=[], yticks=[])
    figure.legend(loc="outside lower center", ncols=len(rows), markerscale=2, frameon=False)
    figure.savefig(path, dpi=110)
