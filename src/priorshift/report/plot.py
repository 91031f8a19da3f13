"""The shares and their intervals as a Matplotlib figure."""

from textwrap import shorten

import numpy as np
from matplotlib.figure import Figure

from priorshift.report.findings import Findings

_MARKS, _PANELS = 24, 6  # that are named on an axis; classes with a panel each


def shares_figure(findings: Findings) -> Figure:
    """One group has a mark for each class. Several have a panel for each of the classes that moved most."""
    names, classes, prior = findings.groups.names, findings.classes, findings.source.prior
    if len(names) == 1:
        panels = {"": [(classes[k], 0, k) for k in findings.most_moved(_MARKS)]}
    else:
        shown = findings.most_moved(1 if len(classes) == 2 else _PANELS)
        panels = {f"Class {classes[k]}": [(name, g, k) for g, name in enumerate(names)] for k in shown}
    figure = Figure((7, 1.8 + 1.4 * len(panels)), layout="constrained")
    grid = figure.subplots(len(panels), squeeze=False, sharex=True)
    for axes, (title, marks) in zip(grid.ravel(), panels.items(), strict=True):
        labels, groups, columns = map(np.array, zip(*marks, strict=True))
        x, every = np.arange(len(marks)), -(-len(marks) // _MARKS)
        if findings.adaptations[0].intervals is not None:
            ends = 100 * np.array([found.intervals for found in findings.adaptations])[groups, columns]
            axes.vlines(x, *ends.T, alpha=0.35, linewidth=4 / every, label="95% interval")
        axes.plot(x, 100 * findings.shares[groups, columns], "o", markersize=1 + 4 / every, label="Share")
        axes.hlines(100 * prior[columns], x - 0.5, x + 0.5, color="grey", linewidth=1, label="Source")
        ticks = [label if len(label) <= 20 else f"{label[:19]}…" for label in labels[::every]]
        axes.set_xticks(x[::every], ticks, rotation=90 * (len("  ".join(ticks)) > 70), parse_math=False)
        axes.set_title(shorten(title, 70), parse_math=False)
        axes.set(ylabel="Share (%)", ylim=(0, None))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure
