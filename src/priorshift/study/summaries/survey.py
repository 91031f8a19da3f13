"""The survey: does correcting help in general, and which model should it correct?"""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from priorshift.study.summaries import style
from priorshift.study.summaries.pages import Table
from priorshift.study.summaries.statistics import by_tuning, fixed, interval, ratio_with_interval
from priorshift.study.tidy import SCENARIOS, Flagged, Titles, usual_method

PAPER = ("klr", "ccp")
TREES = ("extra_trees", "boosting")
FLOOR = 0.001  # a mean error below this counts as this, so that a ratio stays finite


class Errors:
    """Error rates by scenario, data set and repeat, with a column for each model and method."""

    def __init__(self, runs: pd.DataFrame, titles: Titles) -> None:
        table = runs.pivot(index=["scenario", "dataset", "repeat"], columns=["model", "method"], values="accuracy")
        self.by_repeat, self.titles = 1 - table, titles
        self.means = self.by_repeat.groupby(["scenario", "dataset"]).mean().clip(lower=FLOOR)
        self.usual = usual_method(titles)

    def ratios(self, scenario: str, ours: tuple[str, str], theirs: tuple[str, str]) -> pd.Series:
        return (self.means.loc[scenario, ours] / self.means.loc[scenario, theirs]).dropna()

    def over_trees(self, scenario: str) -> pd.DataFrame:
        """The recipe against each data set's better tree model, and whether it is behind by a paired t test."""
        trees = [(model, self.usual) for model in TREES if model in self.titles["model"]]
        rows, ours = {}, ("recipe", self.usual)
        for dataset, means in self.means.loc[scenario].iterrows():
            better, repeats = means[trees].idxmin(), self.by_repeat.loc[scenario, dataset]
            rows[dataset] = means[ours] / means[better], interval(repeats[ours] - repeats[better])[1] > 0
        return pd.DataFrame(rows.values(), list(rows), ["ratio", "behind"])


def _summary(ratios: pd.Series) -> str:
    return f"{ratio_with_interval(ratios)} {(ratios < 1).sum()}–{(ratios > 1).sum()}" if len(ratios) else ""


def _recipe_rows(errors: Errors, flagged: Flagged) -> Iterator[list[str]]:
    datasets = list(errors.titles["dataset"])
    subsets, repetitive = by_tuning(datasets, flagged["tuned"]), flagged["repeats_rows"]
    if repeating := [errors.titles["dataset"][name] for name in datasets if name in repetitive]:
        subsets[f"Without {' and '.join(repeating)}, which repeat rows"] = [n for n in datasets if n not in repetitive]
    over_paper = errors.ratios("long_tailed", ("recipe", errors.usual), PAPER)
    over_trees = errors.over_trees("long_tailed")
    for title, names in subsets.items():
        trees = over_trees.loc[names]
        yield [title, _summary(over_paper[names]), _summary(trees["ratio"]), str(trees["behind"].sum())]


def tables(runs: pd.DataFrame, titles: Titles, flagged: Flagged) -> Iterator[Table]:
    errors, models, scenarios = Errors(runs, titles), titles["model"], list(SCENARIOS.values())
    rows = [
        [models[model], title, *(_summary(errors.ratios(s, (model, method), (model, "baseline"))) for s in SCENARIOS)]
        for method, title in titles["method"].items()
        for model in models
        if method != "baseline" and (model, method) in errors.means
    ]
    caption = (
        f"Does correcting help? Errors with the correction over errors without: the geometric mean over "
        f"{len(titles['dataset'])} data sets, its 95% interval, and the sets won and lost. Below 1 is better. "
        f"Each set's error is the mean of {runs['repeat'].nunique()} repeats."
    )
    yield Table("survey-correction", caption, ["Model", "Method", *scenarios], rows, names=2)
    if PAPER not in errors.means:
        return
    rows = [
        [title, *(_summary(errors.ratios(s, (model, errors.usual), PAPER)) for s in SCENARIOS)]
        for model, title in models.items()
    ]
    caption = f"Which model? Its errors with {titles['method'][errors.usual]} over those of the paper's KLR with CCP."
    yield Table("survey-models", caption, ["Model", *scenarios], rows)
    if "recipe" in models and set(TREES) & set(models):
        header = ["Data sets", "Over KLR with CCP", "Over the better tree model", "Significantly behind it"]
        rows = list(_recipe_rows(errors, flagged))
        yield Table("survey-recipe", "The recipe on long-tailed sources.", header, rows)


def set_tables(runs: pd.DataFrame, titles: Titles) -> Iterator[Table]:
    """Each data set's own row."""
    errors = Errors(runs, titles)
    for scenario, heading in SCENARIOS.items():
        accuracy = 100 * (1 - errors.by_repeat.loc[scenario].groupby("dataset").mean())
        methods = [method for method in titles["method"] if method in accuracy.dropna(axis=1).columns.levels[1]]
        cells = accuracy.map(lambda value: fixed(value, 1))
        rows = [
            [title, *(" / ".join(cells.loc[name, model][methods]) for model in titles["model"])]
            for name, title in titles["dataset"].items()
        ]
        caption = f"{heading}: accuracy in percent, as {' / '.join(titles['method'][m] for m in methods)}."
        yield Table(f"survey-{scenario}", caption, ["Data set", *titles["model"].values()], rows)


def figure(runs: pd.DataFrame, titles: Titles) -> Figure:
    errors, names = Errors(runs, titles), list(titles["dataset"])
    views: dict[str, tuple[str, tuple[str, str] | None]] = {"with CCP\nover uncorrected": ("ccp", None)}
    if PAPER in errors.means:
        views[f"with {titles['method'][errors.usual]}\nover KLR with CCP"] = errors.usual, PAPER
    drawing, grid = style.panels(len(views), len(SCENARIOS), height=0.8 + 0.155 * len(names))
    for row, (label, (method, against)) in zip(grid, views.items(), strict=True):
        for axes, (scenario, heading) in zip(row, SCENARIOS.items(), strict=True):
            ratios = [errors.ratios(scenario, (m, method), against or (m, "baseline")) for m in titles["model"]]
            series = {title: own.reindex(names) for title, own in zip(titles["model"].values(), ratios, strict=True)}
            style.ratio_rows(axes, series, list(titles["dataset"].values()) if axes is row[0] else [""] * len(names))
            axes.set(title=heading, xlabel=f"Errors {label}")
    style.legend_below(drawing, columns=6)
    return drawing
