"""The paper's figures. Each function returns a matplotlib `Figure`."""

from collections.abc import Mapping, Sequence
from statistics import fmean, pstdev
from typing import Any

import torch
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from scd_hf.diagnostics.measures import WordSample, mmd

# For the words outside a target, and for those in one.
COLOURS = {"source": ("#b9cdee", "#1f4fa8"), "target": ("#f6d2ae", "#d1580a")}
ROUND_METRICS = {
    "eval_f1": "F1 on the labelled target text",
    "disagreed": "Sentences tagged differently",
    "changed": "Fraction of labels that changed",
}


def plot_words(phases: Mapping[str, tuple[WordSample, WordSample]]) -> Figure:
    """t-SNE of the source's and the target's words at each phase, coloured by domain and tag."""
    figure, panels = _panels(len(phases), height=4.2)
    for axes, (phase, samples) in zip(panels, phases.items(), strict=True):
        states = torch.cat([sample.states for sample in samples])
        tsne = TSNE(perplexity=min(30, (len(states) - 1) / 3), init="random", max_iter=500, random_state=0)
        points = torch.from_numpy(tsne.fit_transform(states.numpy())).split([len(one.states) for one in samples])
        for in_target, kind in ((False, "other words"), (True, "opinion targets")):
            for (domain, colours), sample, places in zip(COLOURS.items(), samples, points, strict=True):
                x, y = places[sample.in_target == in_target].T
                axes.scatter(x, y, s=9, color=colours[in_target], linewidths=0, label=f"{domain} domain, {kind}")
        distance = mmd(samples[0].states, samples[1].states)
        axes.set(title=f"{phase.capitalize()} (MMD {distance:.3f})", xticks=[], yticks=[])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, markerscale=2)
    return figure


def plot_rounds(history: Sequence[Mapping[str, Any]]) -> Figure | None:
    """F1, disagreement and change at each phase of `trainer.history`, as far as the run has them."""
    shown = {name: title for name, title in ROUND_METRICS.items() if sum(name in phase for phase in history) > 1}
    if not shown:
        return None
    figure, panels = _panels(len(shown))
    for axes, (name, title) in zip(panels, shown.items(), strict=True):
        phases = [phase for phase in history if name in phase]
        axes.plot([phase["stage"] for phase in phases], [phase[name] for phase in phases], marker="o")
        axes.set_title(title)
        if name != "eval_f1":
            axes.set_ylim(0, 1.1 * max(phase[name] for phase in phases) or 1)
    return figure


def plot_f1_curves(panels: Mapping[str, Mapping[str, Mapping[str, Sequence[float]]]], x_label: str) -> Figure:
    """F1 against η, or against the number of labels. `panels[title][curve][x]` holds an F1 for each seed."""
    figure, all_axes = _panels(len(panels))
    for axes, (title, curves) in zip(all_axes, panels.items(), strict=True):
        for name, curve in curves.items():
            means, spreads = ([100 * summary(values) for values in curve.values()] for summary in (fmean, pstdev))
            axes.errorbar(list(curve), means, spreads, marker="o", capsize=3, label=name)
        axes.set(title=title, xlabel=x_label)
    all_axes[0].set_ylabel("F1")
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _panels(count: int, height: float = 3.4) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(max(3.7 * count, 9), height), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False)[0])
