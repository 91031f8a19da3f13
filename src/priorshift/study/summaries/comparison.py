"""The comparison's table and figure. Every difference is paired by repeat."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import product

import pandas as pd
from matplotlib.figure import Figure

from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.study.models import MODELS
from priorshift.study.summaries import style
from priorshift.study.summaries.pages import Bold, Table
from priorshift.study.summaries.statistics import fixed, interval, with_interval
from priorshift.study.tidy import SCENARIOS, Titles, usual_method

PAPER, RECIPE = "KLR + CCP (paper)", "Recipe, corrected"
_MEASURES = {
    "balanced_accuracy": ("Balanced accuracy", 100, 2),
    "cross_entropy": ("Cross-entropy", 1, 3),
    "calibration_error": ("Calibration error", 100, 1),
    "prior_error": ("Prior error", 100, 1),
    "seconds": ("Seconds", 1, 1),
}
_ADDED = {"baseline": "{}, uncorrected", "true": "{} + true weights", "class_weight": "{}, class-weighted"}
_NO_CURVE = ("baseline", "em", "cpm", "bias", "acc")  # they would lie on top of others


def _name(model: str, method: str, scenario: str, titles: Titles) -> str | None:
    """KLR and a user's models are shown with every estimator, and a user's estimators on every model.

    Our other models are shown with CCP, or with auto for unlabelled rows.
    """
    model_title, in_full = titles["model"][model], model == "klr" or model not in MODELS.names()
    if method in _ADDED:
        shown = in_full or model == "recipe" or method == "class_weight"
        return _ADDED[method].format(model_title) if shown else None
    if in_full or method not in ESTIMATORS.names():
        return PAPER if (model, method) == ("klr", "ccp") else f"{model_title} + {titles['method'][method]}"
    usual = usual_method(titles) if scenario == "domain_adaptation" else "ccp"
    return f"{model_title}, corrected" if method == usual else None


def _named(runs: pd.DataFrame, titles: Titles) -> pd.DataFrame:
    """The shown rows in order, with the gain in points over the paper's method and over the same model uncorrected."""
    orders = {"model": list(titles["model"]), "method": [*titles["method"], "class_weight", "true"]}
    runs = runs.sort_values(["model", "method"], key=lambda column: column.map(orders[column.name].index))
    name = cache(partial(_name, titles=titles))
    runs = runs.assign(name=[name(run.model, run.method, run.scenario) for run in runs.itertuples()])
    keys = ["dataset", "scenario", "strength", "repeat"]
    paper = runs[runs["name"] == PAPER].set_index(keys)["accuracy"].rename("paper")
    baseline = runs[runs["method"] == "baseline"].set_index([*keys, "model"])["accuracy"].rename("baseline")
    runs = runs.join(paper, on=keys).join(baseline, on=[*keys, "model"]).dropna(subset="name")
    gains = {f"over_{other}": 100 * (runs["accuracy"] - runs[other]) for other in ("paper", "baseline")}
    return runs.assign(**gains)


def headlines(runs: pd.DataFrame, titles: Titles) -> Iterator[str]:
    runs = _named(runs, titles)
    means = runs[runs["strength"] == 1].groupby(["name", "dataset", "scenario"])[["accuracy", "seconds"]].mean()
    if RECIPE in means.index:
        errors = ((1 - means.loc[RECIPE, "accuracy"]) / (1 - means.loc[PAPER, "accuracy"])).mean()
        times = (means.loc[RECIPE, "seconds"] / means.loc[PAPER, "seconds"]).max()
        yield (
            f"The recipe makes {errors:.3f} times the errors of the paper's method, as the mean ratio over data "
            f"sets and scenarios, and takes at most {times:.1f} times as long."
        )
    for name, method in {RECIPE: usual_method(titles), PAPER: "ccp"}.items():
        unshifted = runs[(runs["strength"] == 0) & (runs["name"] == name)].groupby("dataset", sort=False)
        changes = [f"{titles['dataset'][d]} {with_interval(*interval(rows['over_baseline']))}" for d, rows in unshifted]
        if changes:
            how = f"{titles['method'][method]} ({name})"
            yield f"With no shift, adapting by {how} changes accuracy by: {'; '.join(changes)}."


def tables(runs: pd.DataFrame, titles: Titles) -> list[Table]:
    runs, rows = _named(runs, titles), []
    for (dataset, heading), (scenario, title) in product(titles["dataset"].items(), SCENARIOS.items()):
        problem = runs[(runs["dataset"] == dataset) & (runs["scenario"] == scenario) & (runs["strength"] == 1)]
        for position, (name, cell) in enumerate(problem.groupby("name", sort=False)):
            others = [fixed(scale * cell[key].mean(), digits) for key, (_, scale, digits) in _MEASURES.items()]
            gain = "" if name == PAPER else with_interval(*interval(cell["over_paper"]))
            where = "" if position else Bold(f"{heading}, {title.lower()}")
            rows.append([where, name, fixed(100 * cell["accuracy"].mean()), gain, *others])
    header = ["Problem", "Method", "Accuracy", "Over the paper's [95%]", *(name for name, _, _ in _MEASURES.values())]
    note = (
        f"Means over {runs['repeat'].nunique()} repeats. Cross-entropy is in nats and the other measures in percent. "
        "Prior error is the total variation from the target's shares (for transfer, the source's)."
    )
    return [Table("comparison", "", header, rows, names=2, note=note)]


def figure(runs: pd.DataFrame, titles: Titles) -> Figure:
    runs = _named(runs, titles)
    order = runs["name"].unique().tolist()
    curves = [method for method in titles["method"] if method not in _NO_CURVE]
    drawing, grid = style.panels(len(titles["dataset"]), 4, height=max(1.6, 0.5 + 0.115 * len(order)))
    for row, (dataset, heading) in zip(grid, titles["dataset"].items(), strict=True):
        rows = runs[runs["dataset"] == dataset]
        for axes, (scenario, title) in zip(row, SCENARIOS.items(), strict=False):
            axes.axvline(0, color=style.BLUE, linewidth=0.7)
            for name, cell in rows[(rows["scenario"] == scenario) & (rows["strength"] == 1)].groupby("name"):
                (mean, low, high), y = interval(cell["over_paper"]), order.index(name)
                colour = {RECIPE: style.RED, PAPER: style.BLUE}.get(name, style.GREY)
                axes.plot([low, high], [y, y], "-", [mean], [y], "o", color=colour)
            axes.set_yticks(range(len(order)), order if axes is row[0] else [""] * len(order), parse_math=False)
            axes.set(ylim=(len(order) - 0.5, -0.5), title=title, xlabel="Points over the paper's")
        adapted = rows[(rows["scenario"] == "domain_adaptation") & (rows["model"] == "klr")]
        for i, method in enumerate([*curves, "true"]):
            cell = adapted[adapted["method"] == method]
            look = ("--", style.GREY) if method == "true" else (f"{style.marker(i)}-", style.colour(i))
            if len(cell):
                style.band(row[3], cell.groupby("strength")["over_baseline"], *look, label=cell["name"].iloc[0])
        row[3].set(title="By strength of shift", xlabel="Strength", ylabel="Points over uncorrected")
        row[0].set_ylabel(style.heading(heading), parse_math=False, fontweight="bold")
    style.legend_below(drawing, columns=5)
    return drawing
