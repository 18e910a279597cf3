"""Following one sample through the page, by mouse and by keyboard, and taking files from a mailed copy."""

import io
import shutil
import time
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from browsing import select, visit
from calfold.preprocessing.axis import Axis
from calfold.report.traces import _thinned, describe_spectra
from calfold.results.verdict.findings import Findings
from calfold.results.verdict.worst import listed, ranked_samples
from simulated import config, rows, spectra

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys
CENTRE = "(box => [box.x + box.width / 2, box.y + box.height / 2])(each.getBoundingClientRect())"
ORDER = '[aria-label$="in run order"]'


def find(browser, selector):
    return browser.find_element("css selector", selector)


def press(browser, *keys):
    for key in keys:
        browser.switch_to.active_element.send_keys(key)


def held_out(version):
    winner = pd.read_csv(version / "summary.csv").query("winner")["model"].item()
    table = pd.read_csv(version / "predictions.csv")
    table = table[(table["model"] == winner) & table["source"].isin(["double-cv", "prediction"])]
    return table.sort_values("error", key=abs, ascending=False)


def test_the_table_lists_every_sample_worst_first(browser, published):
    visit(browser, published("usual"))
    expected = held_out(published("usual"))
    assert select(browser, "[data-key] td:first-child") == expected["sample"].tolist()
    shown = [float(cell.replace("−", "-")) for cell in select(browser, "[data-key] td:nth-child(6)")]
    assert shown == pytest.approx(expected["error"].tolist(), abs=1e-3)


@pytest.mark.parametrize("width", [1200, 360])
def test_a_chosen_row_is_marked_on_its_own_point_and_shows_its_spectrum(browser, published, width):
    visit(browser, published("usual"), width)
    worst = held_out(published("usual")).iloc[0]
    find(browser, "[data-key]").click()
    holding = [
        path
        for path in published("usual").glob("figures/y/*.csv")
        if worst["row"] in set(pd.read_csv(path).get("row", []))
    ]
    assert select(browser, ".mark text") == [worst["sample"]] * len(holding) != []
    points = select(browser, f"{ORDER} g[clip-path] > use", CENTRE)  # in the order of the rows
    assert select(browser, f"{ORDER} .mark circle", CENTRE)[0] == pytest.approx(
        points[worst["row"] - 1], abs=1
    )
    assert len(select(browser, ".spectra .line")) == 2
    assert select(browser, "[data-frame] path.mark")
    assert find(browser, "#chosen").text.startswith(worst["sample"])
    assert browser.get_log("browser") == []


def test_a_click_in_a_figure_chooses_the_row(browser, published):
    visit(browser, published("usual"))
    select(browser, ORDER, "each.scrollIntoView()")
    x, y = select(browser, f"{ORDER} g[clip-path] > use", CENTRE)[44]
    for kind in ("mousePressed", "mouseReleased"):
        event = {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}
        browser.execute_cdp_cmd("Input.dispatchMouseEvent", event)
    assert select(browser, "[aria-current] td:first-child") == ["S044"]
    find(browser, "#chosen [value=find]").click()
    assert browser.switch_to.active_element.text.startswith("S044")


def test_the_keyboard_alone_finds_chooses_and_sorts(browser, published):
    visit(browser, published("usual"))
    order = [name for name in held_out(published("usual"))["sample"] if name.startswith("S01")]
    find(browser, "nav a[href='#samples']").send_keys(Keys.ENTER)
    webdriver.ActionChains(browser).send_keys(Keys.TAB, "s01").perform()
    assert select(browser, "[data-key]:not([hidden]) td:first-child") == order
    press(browser, Keys.ENTER, Keys.ARROW_DOWN)
    assert set(select(browser, ".mark text")) == {order[1]}
    press(browser, Keys.ESCAPE)
    assert select(browser, ".mark, [aria-current], #chosen:not([hidden])") == []
    press(browser, Keys.TAB)
    assert browser.switch_to.active_element.text == "SVG"  # one stop for the whole table
    find(browser, "th:nth-child(4) button").send_keys(Keys.ENTER)
    references = list(map(float, select(browser, "[data-key] td:nth-child(4)")))
    assert references == sorted(references, reverse=True)


def test_the_overview_opens_a_response_and_the_navigation_stays_in_reach(browser, published):
    visit(browser, published("many_responses"), unfolded=False)
    assert select(browser, "body", "each.scrollHeight")[0] < 5000
    find(browser, "td a[href='#response-9']").click()
    assert select(browser, ".chapter", "each.open") == [index == 8 for index in range(13)]
    find(browser, "#response-9 nav a[href='#data-9']").click()
    find(browser, ".menu summary").click()
    find(browser, ".menu a[href='#response-2']").click()
    assert 0 < select(browser, "#response-2 .answer", "each.getBoundingClientRect().top")[0] < 300
    assert len(list(published("many_responses").glob("figures/y0/*.svg"))) == 3


def test_without_its_script_the_page_reads_and_offers_no_dead_control(browser, published):
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        visit(browser, published("usual"), unfolded=False)
        assert "may be off by up to" in find(browser, ".answer").text
        assert find(browser, "[data-key]").is_displayed() and find(browser, "figure svg").is_displayed()
        assert not any(each.is_displayed() for each in browser.find_elements("css selector", "button, input"))
    finally:
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})


def test_a_copy_away_from_its_folder_gives_the_same_files(browser, published, tmp_path):
    version = published("usual")
    shutil.copy(version / "report.html", tmp_path)
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    visit(browser, tmp_path)
    find(browser, "[data-key]").click()

    def download(selector, name):
        select(browser, selector, "each.click()")
        path = tmp_path / name
        for _ in range(300):
            content = path.read_bytes() if path.exists() else b""
            if content:
                return content
            time.sleep(0.1)
        pytest.fail(f"{name} did not arrive")

    assert download("[download='methods.md']", "methods.md") == (version / "methods.md").read_bytes()
    packed = download("[download='predictions.csv.gz']", "predictions.csv")
    assert packed == (version / "predictions.csv").read_bytes()
    stored = version / "figures/y/errors"
    for kind in ("csv", "pdf"):
        content = download(f"[download='y-errors.{kind}']", f"y-errors.{kind}")
        assert content == stored.with_suffix(f".{kind}").read_bytes()
    svg = ElementTree.fromstring(download("[data-name=y-errors] [value=svg]", "y-errors.svg"))
    texts = [each.text for each in ElementTree.parse(stored.with_suffix(".svg")).findall(".//{*}text")]
    assert [each.text for each in svg.findall(".//{*}text")] == texts  # so without the mark's label
    png = Image.open(io.BytesIO(download("[data-name=y-errors] [value=png]", "y-errors.png")))
    original = Image.open(stored.with_suffix(".png"))
    assert png.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert png.size == pytest.approx(original.size, abs=1)
    greys = [np.asarray(each.convert("L").resize((100, 70)), float).ravel() for each in (png, original)]
    assert np.corrcoef(greys)[0, 1] > 0.9


def test_a_departure_lies_at_the_fault_and_its_squares_add_up_to_q(run_study):
    table = spectra()
    table.loc[35, "960"] += 0.5
    study = config(data={"suspects": "keep"}, split={"method": "tail", "size": 10})
    results = run_study(study, {"data.csv": table})
    view = describe_spectra(Findings(results, "y"), False)["views"]["departure"]
    line = view["low"] + view["step"] * np.array(view["lines"]["36"][:-1])
    assert view["x"][line.argmax()] == 960
    assert np.square(line).sum() == pytest.approx(rows(results, "diagnostics", row=36)["Q"].item(), rel=0.01)


def test_a_spike_and_a_gap_survive_thinning():
    columns = np.arange(3000)
    for place in np.random.default_rng(0).integers(3000, size=20):
        Y = np.sin(columns / 200)[None]
        Y[0, place] -= 5
        x, thin = _thinned(Axis(columns * 1.0, columns, columns // 2000), Y)
        assert np.nanmin(thin) == Y.min() and len(x) < 300
        assert np.isnan(x[:-1]).sum() == 1


def test_a_long_table_keeps_the_largest_error_and_the_farthest_sample(run_study):
    table = spectra(4000, p=8)
    table.loc[3990, "y"] += 3
    table.iloc[3995, 2:] *= 2
    study = config({"pls": {"method": "pls", "components": 5}}, {"suspects": "keep"})
    results = run_study(study, {"data.csv": table})
    findings = Findings(results, "y")
    shown = listed(findings, ranked_samples(findings))
    assert len(shown) == 3000 and shown["error"].abs().is_monotonic_decreasing
    assert {3991, 3996} <= set(shown["row"]) & set(results.worst["y"])


def test_a_second_click_reverses_a_sort(browser, published):
    visit(browser, published("usual"))
    orders = []
    for _ in range(2):
        select(browser, ".samples th:nth-child(4) button", "each.click()")
        cells = select(browser, "[data-key] td:nth-child(4)")
        orders.append([float(cell.replace("−", "-")) for cell in cells])
    assert orders[1] == sorted(orders[0]) == orders[0][::-1]


def test_the_card_names_its_response_and_escape_closes_the_menu(browser, published):
    visit(browser, published("many_responses"))
    select(browser, ".chapter:nth-of-type(2) [data-key]:first-child", "each.click()")
    response = select(browser, ".chapter:nth-of-type(2) > summary h2", "each.firstChild.textContent.trim()")
    assert select(browser, "#chosen b")[0].endswith(f"({response[0]})")
    find(browser, ".menu summary").click()
    assert select(browser, ".menu", "each.open") == [True]
    press(browser, Keys.ESCAPE)
    assert select(browser, ".menu", "each.open") == [False]


def test_a_search_for_t2_finds_its_flag(browser, published):
    visit(browser, published("usual"))
    select(browser, "[data-key]:nth-child(7) td:nth-child(3)", "each.textContent = 'T²'")
    flagged = [flags for flags in select(browser, "[data-key] td:nth-child(3)") if "T²" in flags]
    find(browser, ".samples input").send_keys("T2")
    assert select(browser, "[data-key]:not([hidden]) td:nth-child(3)") == flagged
