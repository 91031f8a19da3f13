"""Our class shares beside a published table, under its protocol."""

import pandas as pd
from matplotlib.figure import Figure

from priorshift.study.summaries import style
from priorshift.study.summaries.pages import Table
from priorshift.study.summaries.statistics import by_tuning, fixed, ratio_with_interval
from priorshift.study.tidy import Flagged, Titles

THEIRS = ("linear", "em")  # the published method, run by us
OFF = 1.75  # a factor between their figure and our run of it that shows the data or the protocol to differ
CREDIT = (
    'Published figures are from "Stabilizing EM-Based Quantification under Label Shift" (pglez82/emq-stabilization '
    "on GitHub), on another split of the same data; the best is of its eight variants of EM."
)


def mean_errors(runs: pd.DataFrame) -> pd.DataFrame:
    """Under the first calibration."""
    runs = runs[runs["calibration"] == runs["calibration"].iloc[0]]
    return runs.groupby(["dataset", "model", "method"], sort=False)["mae"].mean().reset_index()


def _columns(runs: pd.DataFrame, published: pd.DataFrame, titles: Titles) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Ours and the published errors, a row a data set."""
    names = list(titles["dataset"])
    ours = mean_errors(runs).pivot(index="dataset", columns=["model", "method"], values="mae").loc[names]
    return ours.drop(columns="baseline", level="method"), published.set_index("dataset").reindex(names)


def _title(column: tuple[str, str], titles: Titles) -> str:
    return f"{titles['model'][column[0]]} + {titles['method'][column[1]]}"


def tables(runs: pd.DataFrame, published: pd.DataFrame, titles: Titles, flagged: Flagged) -> list[Table]:
    ours, published = _columns(runs, published, titles)
    shown = pd.concat([published[["em", "best_of_8"]], *(ours[column] for column in ours)], axis=1)
    rows = [[title, *(fixed(100 * error) for error in shown.loc[name])] for name, title in titles["dataset"].items()]
    known = published.dropna().index.tolist()
    subsets, repetitive, check = by_tuning(known, flagged["tuned"]), flagged["repeats_rows"], ""
    if set(known) & set(repetitive):
        subsets["Without sets that repeat rows"] = [name for name in known if name not in repetitive]
    if known and THEIRS in ours:
        rerun = (ours[THEIRS] / published["em"])[known]
        off = [name for name in known if not 1 / OFF < rerun[name] < OFF]
        check = f" Our run of their linear model with EM has {ratio_with_interval(rerun)} times their error."
        check += (
            f" It is off by a factor of {OFF} or more on {', '.join(map(titles['dataset'].__getitem__, off))}."
            * bool(off)
        )
        if agreeing := [name for name in known if name not in off]:
            subsets[f"Where our run of theirs agrees ({len(agreeing)})"] = agreeing
    ratios = ours.div(published["best_of_8"], axis=0)
    for title, names in subsets.items():
        cells = [f"{ratio_with_interval(values)} {(values < 1).sum()}" for _, values in ratios.loc[names].items()]
        rows.append([title, "", "", *cells])
    caption = (
        "Mean absolute error of the class shares, in points. The last rows give the geometric mean of ours over the "
        f"best published, its 95% interval, and the sets where we are ahead. {CREDIT}{check}"
    )
    header = ["Data set", "Published EM", "Published best", *(_title(column, titles) for column in ours)]
    return [Table("quantification", caption, header, rows)]


def figure(runs: pd.DataFrame, published: pd.DataFrame, titles: Titles) -> Figure:
    ours, published = _columns(runs, published, titles)
    drawing, grid = style.panels(1, 2, height=0.8 + 0.17 * len(ours))
    (left, right), names = grid[0], list(titles["dataset"].values())
    errors = {_title(column, titles): ours[column] for column in ours}
    style.ratio_rows(left, {title: 100 * values for title, values in errors.items()}, names, reference=False)
    best = published["best_of_8"]
    style.ratio_rows(right, {title: values / best for title, values in errors.items()}, [""] * len(names))
    left.plot(100 * best, range(len(names)), "k|", markersize=8, label="Best published, on another split")
    left.set_xlabel("Mean absolute error of the shares (points)")
    right.set_xlabel("Error over the best published")
    style.legend_below(drawing)
    return drawing
