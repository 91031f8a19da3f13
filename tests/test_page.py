"""The page in a real browser, and the same findings in the terminal, the figure and the JSON file."""

import json
import os
import re
import shlex
import shutil
from functools import cache
from io import BytesIO
from itertools import combinations
from pathlib import Path

import jsonschema
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from pypdf import PdfReader
from scipy.special import softmax

import priorshift
from priorshift.cli.main import main

pytestmark = [
    pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning"),
    pytest.mark.xdist_group("page"),
]
WIDE, PHONE = 1200, 360
ODD = ['O\'Brien "x"', "Zürich", "القاهرة 12", "Lorem" * 20, "</script><b>{{1+1}}", "back\\slash"]
GROUPS = {
    "sixty": ({"site": [f"s{i}" for i in range(60)]}, list("ABCDEFGHIJKLMNOPQRSTUVWXYZ")),
    "crossed": (
        {"site": np.repeat(["North", "South", "East"], 4), "month": ["Nov", "Dec", "Feb", "Mar"] * 3},
        ["a", "b"],
    ),
    "season": ({"month": ["Mar", "Oct", "Dec", "Nov", "Feb"]}, ["no", "yes"]),
    "days": ({"day": pd.date_range("2024-01-01", periods=110).strftime("%d %B %Y")}, ["no", "yes"]),
    "odd": ({'the "site"': ODD}, [name + "!" for name in ODD]),
    "stores": ({"store": [f"Store {i}" for i in range(60)]}, ["cat", "dog", "fox"]),
    "one": ({"month": ["June"]}, ["cat", "dog", "fox"]),
}


def rows(mix, n, classes, rng):
    y = rng.choice(len(mix), n, p=mix)
    scores = 3 * (3 * np.eye(len(mix))[y] + rng.normal(size=(n, len(mix))))
    return pd.DataFrame(softmax(scores, axis=1), columns=classes), np.array(classes)[y]


def simulated(keys, classes, n=100):
    """The last group has moved furthest, towards the last class."""
    rng, keys, even = np.random.default_rng(0), pd.DataFrame(keys), np.full(len(classes), 1 / len(classes))
    pulls = [0.3 * (g % 3 == 1) for g in range(len(keys) - 1)] + [0.8]
    parts = [
        rows((1 - pull) * even + pull * (np.arange(len(even)) == len(even) - 1), n, classes, rng) for pull in pulls
    ]
    proba, y = pd.concat([own for own, _ in parts], ignore_index=True), np.concatenate([own for _, own in parts])
    return proba, y, keys.loc[keys.index.repeat(n)].reset_index(drop=True), rows(even, 600, classes, rng)


@cache
def result(case):
    proba, y, by, labelled = simulated(*GROUPS[case])
    known = pd.Series(y).where(np.arange(len(y)) % 5 == 0) if case == "crossed" else None
    return priorshift.adapt(proba, "uniform", labelled, by, known, truth=y if case in ("crossed", "odd") else None)


@pytest.fixture(scope="module")
def browser():
    found = [shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome")]
    if not (path := os.environ.get("CHROMIUM") or next(filter(None, found), None)):
        pytest.skip("The page's tests need Chromium. Install it, or set CHROMIUM to its path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's page. Afterwards, no request but that may have been made, and the console must be empty."""
    pages, requests, errors = [], [], []

    def open_page(found, width=WIDE, **options):
        found.report(tmp_path / "page.html")
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}, **options))
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert (set(requests), errors) == ({(tmp_path / "page.html").as_uri()}, [])


def shown(page, table):
    seen = "rows.filter(row => row.checkVisibility()).map(row => [...row.cells].map(cell => cell.textContent))"
    header, *cells = json.loads(page.eval_on_selector_all(f"{table} tr", f"rows => JSON.stringify({seen})"))
    return pd.DataFrame(cells, columns=header)


def number(cells):
    return cells.str.strip("<>%").astype(float).to_numpy()


# Each line of text that can be seen, and that no box scrolls, with its place on the page.
LINES = """() => {
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range(), lines = [];
    for (let node; (node = walker.nextNode()); ) {
        range.selectNode(node);
        const box = node.parentElement.closest(".grid"), scrolls = box && getComputedStyle(box).overflowX === "auto";
        const drawn = getComputedStyle(node.parentElement.parentElement).display !== "none";
        if (node.data.trim() && drawn && !scrolls)
            for (const { left, right, top, bottom } of range.getClientRects()) lines.push([left, right, top, bottom]);
    }
    return JSON.stringify(lines); // far quicker to hand over
}"""


@pytest.mark.parametrize("width", [WIDE, PHONE])
@pytest.mark.parametrize("case", GROUPS)
def test_nothing_overflows_or_overlaps(opened, case, width):
    page = opened(result(case), width)
    left, right, top, bottom = np.array(json.loads(page.evaluate(LINES)), np.float32).T
    assert left.min() >= 0 and right.max() <= width == page.evaluate("document.documentElement.scrollWidth")
    across = np.minimum.outer(right, right) - np.maximum.outer(left, left)
    down = np.minimum.outer(bottom, bottom) - np.maximum.outer(top, top)
    assert np.argwhere(np.triu((across > 1) & (down > 2), 1)).tolist() == []


@pytest.mark.parametrize(("case", "width"), [("sixty", WIDE), ("crossed", PHONE), ("odd", WIDE), ("odd", PHONE)])
def test_the_numbers_are_those_of_the_table_of_mixes(opened, case, width):
    page, mixes = opened(result(case), width), result(case).summary()
    for button in page.get_by_role("button", name="Show all").element_handles():
        button.click()
    by = list(GROUPS[case][0])
    both = shown(page, "#shares").merge(mixes, left_on=[*by, "Class"], right_on=[*by, "class"])
    both[["Low", "High"]] = both["95% interval"].str.split(" to ", expand=True)
    assert len(both) == len(mixes)
    for title, column in {"Source": "source", "Target": "share", "Low": "low", "High": "high"}.items():
        assert number(both[title]) == pytest.approx(100 * both[column], abs=0.051)
    assert number(both["Weight"]) == pytest.approx(both["weight"], rel=0.006)
    groups = shown(page, "#groups").merge(mixes.drop_duplicates(by), on=by)
    assert groups[["Verdict", "Why"]].to_numpy().tolist() == groups[["verdict", "reason"]].to_numpy().tolist()


@pytest.mark.parametrize("case", ["sixty", "odd"])
def test_the_largest_mover_comes_first_everywhere_and_as_typed(opened, case):
    page, (keys, classes) = opened(result(case)), GROUPS[case]
    group, name = next(iter(keys.values()))[-1], classes[-1]
    overview, axes = shown(page, "#overview figure:first-of-type"), result(case).plot().axes[0]
    assert f"'{group}', class '{name}' rose" in page.locator("dd p").first.inner_text()
    assert (
        page.locator(".ranking .name").first.inner_text() == axes.get_yticklabels()[0].get_text() == f"{group}: {name}"
    )
    assert (overview.iat[1, 0], overview.columns[1]) == (group, name)
    assert set(overview.iloc[1:, 0]) == set(next(iter(keys.values())))


def test_the_opening_needs_no_script(opened):
    page = opened(result("sixty"), java_script_enabled=False)
    assert set(page.locator("header :is(h1, dd p)").all_inner_texts()) < set(str(result("sixty")).splitlines())
    assert page.locator("#shares tbody tr").last.is_visible()


def test_two_columns_cross_and_a_missing_month_is_a_gap(opened):
    grid = shown(opened(result("crossed")), "#overview").set_index("month ↓ site →")
    assert (list(grid.index), list(grid)) == (["Nov", "Dec", "no rows", "Feb", "Mar"], ["East", "North", "South"])
    expected = result("crossed").summary().query("`class` == 'a'").pivot(index="month", columns="site", values="share")
    assert number(grid.loc[expected.index].stack()) == pytest.approx(100 * expected.stack(), abs=0.051)


def test_a_season_runs_through_the_new_year(opened):
    page = opened(result("season"))
    assert page.locator(".series .wide text").all_text_contents() == ["Oct", "Nov", "Dec", "Feb", "Mar"]
    steps = np.diff([dot.bounding_box()["x"] for dot in page.locator(".series circle").all()])
    assert steps / steps[0] == pytest.approx([1, 1, 2, 1], abs=0.01)
    assert page.locator(".series .join").count() == 3
    assert result("season").plot().axes[1].get_xticks().tolist() == [0, 1, 2, 4, 5]


def test_on_a_phone_a_number_keeps_its_names_in_view(opened):
    page = opened(result("sixty"), PHONE)
    page.locator(".grid").evaluate("box => { box.scrollIntoView(); box.scrollTo(9999, 9999) }")
    for cell in ("thead th:last-child", "tbody tr:last-child th", "tbody tr:last-child td:last-child"):
        box = page.locator(f".grid {cell}").bounding_box()
        assert 0 <= box["x"] <= PHONE - box["width"] and -1 <= box["y"] <= 800 - box["height"]


def sort_by(page, table, heading, clicks=1):
    page.locator(f"{table} thead").get_by_role("button", name=heading).click(click_count=clicks)
    return shown(page, table)


def test_the_detail_sorts(opened):
    page = opened(result("crossed"))
    first = shown(page, "#shares")
    assert (np.diff(number(sort_by(page, "#shares", "Target")["Target"])) >= 0).all()
    assert sort_by(page, "#shares", "month", 2)["month"].unique().tolist() == ["Mar", "Feb", "Dec", "Nov"]
    page.get_by_role("button", name="Largest move first").last.click()
    assert shown(page, "#shares").equals(first)
    for clicks in (1, 2):
        assert sort_by(page, "#scores", "Accuracy", clicks).iat[0, 0] == "All rows"


def test_groups_sort_by_their_correction_and_by_their_move(opened):
    page = opened(result("stores"))
    made = sort_by(page, "#groups", "Correction")["Correction"]
    assert {"none", "full"} < set(made)
    assert (np.diff(number(made.replace({"none": "0", "full": "100"}))) >= 0).all()
    page.get_by_role("button", name="Largest move first").first.click()
    moves = number(shown(page, "#groups").query("Verdict == 'shifted'")["Points"])
    assert len(moves) > 10 and (np.diff(np.abs(moves)) <= 0).all()


def test_a_search_shows_the_best_match_first_and_empties_no_table(opened):
    page = opened(result("stores"))
    page.get_by_role("link", name="Search the tables").click()
    page.keyboard.type("store 5")
    assert 0 <= page.get_by_label("Filter").bounding_box()["y"] < 800
    groups, shares = shown(page, "#groups")["store"], shown(page, "#shares")["store"]
    assert (groups[0], shares[:3].tolist(), len(groups)) == ("Store 5", ["Store 5"] * 3, 15)
    assert "15 rows match" in page.inner_text("#detail") and "45 rows match" in page.inner_text("#detail")
    page.get_by_label("Filter").fill("shifted")
    assert set(shown(page, "#groups")["Verdict"]) == {"shifted"} and len(shown(page, "#shares")) == 100


def test_a_search_survives_back(opened):
    page = opened(result("crossed"))
    page.get_by_label("Filter").fill("feb NORTH")
    page.goto("about:blank")
    page.go_back()
    assert shown(page, "#groups")[["site", "month"]].to_numpy().tolist() == [["North", "Feb"]]


def test_each_printed_sheet_of_a_table_has_its_headings(opened):
    sheets = [own.extract_text() for own in PdfReader(BytesIO(opened(result("stores")).pdf(format="A4"))).pages]
    of_groups = [text for text in sheets if re.search(r"Store \d+\s+100\s", text)]
    of_shares = [text for text in sheets if re.search(r"Store \d+\s+fox\s+33.3%", text) and text not in of_groups]
    assert len(of_groups) > 1 and all("Verdict" in text for text in of_groups)
    assert len(of_shares) > 1 and all("Weight" in text for text in of_shares)


@pytest.mark.parametrize("spelling", ["{0}-{1:02}", "{0}{1:02}", "Week {1} {0}", "FY{0} sprint {1}"])
@pytest.mark.parametrize("missing", ["NA", "unknown"])
def test_periods_that_are_no_dates_get_an_unbroken_line(opened, spelling, missing):
    names = [spelling.format(2024 + week // 52, week % 52 + 1) for week in range(48, 64)]
    proba, _, by, _ = simulated({"when": [missing, *sorted(names)]}, ["no", "yes"], 30)
    page = opened(found := priorshift.adapt(proba, "uniform", by=by, method="em"), PHONE)
    assert found.summary()["when"].unique().tolist() == [*names, missing]
    *steps, last = np.diff([dot.bounding_box()["x"] for dot in page.locator(".series circle").all()])
    assert steps == pytest.approx([steps[0]] * 15, rel=0.02) and last > 1.9 * steps[0]
    assert page.locator(".series .join").count() == 15
    assert page.locator(".series .narrow .tick").count() == page.locator(".series .narrow text").count() >= 2


def test_the_true_share_stands_beside_the_estimate(opened):
    proba, y, by, labelled = simulated({"site": ["North", "South"]}, ["a", "b"], 500)
    y[500:] = np.where(np.arange(500) < 300, "a", y[500:])  # which the model cannot see
    page = opened(found := priorshift.adapt(proba, "uniform", labelled, by, truth=y))
    true = shown(page, "#shares").query("Class == 'a'").set_index("site")["True"]
    assert true["North"] == f"{np.mean(y[:500] == 'a'):.1%}"
    assert true["South"] == f"{np.mean(y[500:] == 'a'):.1%} (outside)"
    assert "outside the 95% interval in 1 of 2 cases" in str(found)


def test_one_group_has_a_page_of_its_own(opened):
    page = opened(result("one"))
    assert page.inner_text("h1") == "The class mix has shifted in month 'June' (p < 0.001)."
    assert "groups" not in page.inner_text("body").lower()


def test_a_grid_fits_on_paper(opened):
    page = opened(result("sixty"), 700)  # A4 less its margins
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 700


@pytest.mark.parametrize(("groups", "classes"), [(1000, 10), (20, 355)])
def test_a_large_page_stays_small(tmp_path, groups, classes):
    names = {"site": [f"{i} {'é' * 40}" for i in range(groups)]}
    proba, y, by, _ = simulated(names, [f"c{k}" for k in range(classes)], 4)
    priorshift.adapt(proba, "uniform", by=by, truth=y, method="em").report(tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 3_000_000
    assert f"largest changes of {groups * classes:,}" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("case", GROUPS)
def test_no_labels_of_the_figure_overlap(case):
    (figure := result(case).plot()).draw_without_rendering()
    for axes in figure.axes:
        for labels in (axes.get_xticklabels(), axes.get_yticklabels()):
            boxes = [label.get_window_extent().padded(-1.5) for label in labels]
            assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


@pytest.mark.parametrize("flags", ["", "--prior uniform", "--known few --by SITE"])
def test_json_has_the_table_of_mixes_and_the_terminals_story(tmp_path, monkeypatch, capsys, flags):
    monkeypatch.chdir(tmp_path)
    proba, y, by, _ = simulated({"site": ODD}, ["1", "=2"], 40)
    few = pd.Series(y).mask(np.arange(len(y)) == 0, "fox").where(np.arange(len(y)) % 4 == 0)
    proba.join(by).assign(few=few).to_csv("p.csv", index=False)
    Path("prior.csv").write_text("class,share\n1,0.5\n=2,0.5\n")
    for mixes in ("m.parquet", "m.json"):
        assert main(shlex.split(f"adapt p.csv --source-prior prior.csv {flags} --mixes {mixes} -o o.csv")) == 0
    found, table = json.loads(Path("m.json").read_bytes()), pd.read_parquet("m.parquet")
    jsonschema.validate(found, json.loads((Path(__file__).parents[1] / "docs/mixes.schema.json").read_text()))
    flat = pd.DataFrame([group["group"] | group | own for group in found["groups"] for own in group["classes"]])
    assert flat[table.columns].fillna(np.nan).astype(table.dtypes).equals(table)
    said = capsys.readouterr().out
    assert (found["effect"]["verdict"] == "unmeasured") == (found["effect"]["points"] is None) == ("few" not in flags)
    assert found["findings"]["headline"] in said and found["findings"]["moved"][0] in said
