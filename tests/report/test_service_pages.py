"""On the pages of `monitor` and `explore`, each mark names its own sample and leads to its row."""

import pandas as pd
import pytest

import calfold
from browsing import select, visit
from simulated import spectra

TABLE = spectra(n=100).set_index("sample")
X = TABLE.drop(columns="y")


def click_mark(browser, figure, index):
    """Click one of a figure's marks, counted in the order in which they were drawn."""
    x, y = browser.execute_script(
        """const plot = document.querySelector(`[aria-label^="${arguments[0]}"]`);
        plot.scrollIntoView({block: "center"});
        const marks = [...plot.querySelectorAll("g[clip-path] > use")];
        const box = marks.at(arguments[1]).getBoundingClientRect();
        return [box.x + box.width / 2, box.y + box.height / 2];""",
        figure,
        index,
    )
    for kind in ("mousePressed", "mouseReleased"):
        event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}
        browser.execute_cdp_cmd("Input.dispatchMouseEvent", event)
    return select(browser, "[aria-current] td")


def test_monitor(browser, tmp_path):
    models = {"pls": {"method": "pls", "components": 5}}
    model = calfold.calibrate(X[:60], TABLE["y"][:60], models=models, checks={"permutations": 0}).model
    checks = TABLE[60:].assign(date=pd.date_range("2025-01-01", periods=40))
    checks.loc["S065":, "y"] += 2
    calfold.monitor(model, checks, date="date").save(tmp_path)
    visit(browser, tmp_path, page="monitor.html")
    assert select(browser, ".verdict", "each.dataset.status") == ["not usable"]
    assert len(select(browser, "[data-key]")) == 40
    for index in (3, 40 + 3):  # T², then Q
        assert click_mark(browser, "T² and Q", index)[:2] == ["S063", "2025-01-04"]
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("figure", ["Spectra", "Scores", "Distances"])
def test_an_odd_scan_can_be_chosen_in_every_figure_of_explore(browser, tmp_path, figure):
    scans = X.copy()
    scans.loc["S017"] *= 30
    calfold.explore(scans).save(tmp_path)
    visit(browser, tmp_path, page="explore.html")
    assert select(browser, "[data-key] td:first-child")[0] == "S017"
    assert click_mark(browser, figure, -1)[:2] == ["S017", "odd"]
