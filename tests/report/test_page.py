"""The page in a real browser."""

import json
import re

import pandas as pd

from browsing import select, visit

TEXT_FAULTS = """
const faults = [];
for (const svg of document.querySelectorAll("svg")) {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")].map(t => [t.textContent, t.getBoundingClientRect()]);
  texts.forEach(([text, a], index) => {
    const sideways = Math.max(frame.left - a.left, a.right - frame.right);
    if (Math.max(sideways, frame.top - a.top, a.bottom - frame.bottom) > 0.5) faults.push(`cut off: ${text}`);
    for (const [other, b] of texts.slice(0, index)) {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (across > 2.5 && down > 2.5) faults.push(`overlap: ${text} | ${other}`);
    }
  });
}
return faults;
"""


def test_page_loads_nothing_and_logs_nothing(browser, version):
    visit(browser, version)
    events = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    urls = {e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"}
    assert {url for url in urls if not url.startswith("data:")} == {(version / "report.html").as_uri()}
    assert browser.get_log("browser") == []


def test_every_figure_is_shown_with_its_text_whole_and_apart(browser, version):
    visit(browser, version)
    assert len(select(browser, "figure svg")) == len(list(version.glob("figures/*/*.png"))) > 2
    assert browser.execute_script(TEXT_FAULTS) == []
    assert not re.search(r"\b(nan|None|inf)\b(?! of)|<NA>", select(browser, "main")[0])
    ids = select(browser, "[id]", "each.id")
    assert len(ids) == len(set(ids))


def test_links_lead_somewhere_and_the_page_fits_a_phone(browser, version):
    visit(browser, version, width=360)
    assert browser.execute_script("const e = document.documentElement; return e.scrollWidth <= e.clientWidth")
    assert not any(select(browser, ".table .scroll", "each.scrollWidth > each.clientWidth + 1"))
    ids = select(browser, "[id]", "each.id")
    for link in select(browser, "a", "each.getAttribute('href').slice(0, 40)"):
        assert link[1:] in ids if link[0] == "#" else link.startswith("data:")


def agrees(shown, value):
    """Tell whether a printed number is the value, to the last digit shown."""
    return abs(float(shown.replace("−", "-")) - value) <= 0.5001 * 10 ** -len(shown.partition(".")[2])


def test_numbers_agree_with_metrics_csv(browser, published):
    visit(browser, published("usual"))
    metrics = pd.read_csv(published("usual") / "metrics.csv").set_index(["model", "source", "metric"])
    winner = pd.read_csv(published("usual") / "summary.csv").query("winner")["model"].item()
    typical = re.search(r"typical error is (\S+)", select(browser, ".answer")[0])[1]
    assert agrees(typical, metrics["value"][winner, "prediction", "RMSEP"])
    tables = select(
        browser,
        ".metrics table",
        "[each.ariaLabel, [...each.rows].map(r => [...r.cells].map(c => c.textContent))]",
    )
    sources = {"calibration": "RMSEC", "cv": "RMSECV", "double-cv": "RMSECV", "prediction": "RMSEP"}
    assert len(tables) == 2
    for caption, rows in tables:
        cells = {row[0]: row[1:] for row in rows}
        for label, name in {"RMSE (%)": "", "Bias (%)": "bias", "SEPc (%)": "SEPc", "R²": "R2"}.items():
            for cell, (source, rmse) in zip(cells[label], sources.items(), strict=True):
                row = metrics.loc[caption.split()[-1], source, name or rmse][["value", "lower", "upper"]]
                for shown, value in zip(re.findall(r"−?[\d.]+", cell), row.dropna(), strict=True):
                    assert agrees(shown, value)


def test_pointing_at_a_mark_names_its_sample_as_typed(browser, published, typed):
    visit(browser, published("awkward_names"))
    for index, sample in enumerate(typed["samples"][:3]):
        # The marks of a plot are in the order of the rows.
        x, y = browser.execute_script(
            """const plot = document.querySelector('[aria-label^="Fitted against"]');
            plot.scrollIntoView();
            const box = plot.querySelectorAll("g[clip-path] > use")[arguments[0]].getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];""",
            index,
        )
        browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": x, "y": y})
        assert select(browser, "#tip:not([hidden])") == [sample]


def test_names_stay_text(browser, published, typed):
    visit(browser, published("awkward_names"))
    assert len(select(browser, "script")) == 1
    assert f"Reference {typed['response']} ({typed['unit']})" in select(browser, "svg text")
    assert {*typed["models"], "<b>spilt</b>"} <= set(select(browser, "td"))
    assert browser.title.startswith("</title>")
