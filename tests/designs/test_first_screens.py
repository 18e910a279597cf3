"""From `calfold init`, the first screen of each published design and known case gives its conclusion."""

import re
from functools import cache

import pandas as pd
import pytest

from calfold.report.terminal import brief
from simulated import rows

USABLE = "usable"
CHECK = "check"
EFFECTS_ONLY = "effects only"
NOT_USABLE = "not usable"
TYRE = "abrasion modulus elongation hardness"

# By file: its responses, their verdict, and the terms that the first screen puts first.
CONCLUSIONS = {
    "arsenic": ("y1", NOT_USABLE, "B F"),  # the largest, but eight runs cannot tell them from noise
    "bicycle": ("time", USABLE, "B D"),
    "box-meyer": ("y", CHECK, "B C"),
    "burn-rate": ("y", EFFECTS_ONLY, ""),
    "cast": ("life", CHECK, "F F*G"),
    "corrosion": ("y", EFFECTS_ONLY, "Coating Temp*Coating"),
    "curv": ("Yield", EFFECTS_ONLY, "Time Temp"),
    "definitive": ("pd", USABLE, "F"),
    "filtration": ("rate", USABLE, "A C D A*C A*D"),
    "half": ("rate", NOT_USABLE, "A C D A*C A*D"),  # five of its seven contrasts, so none stands out
    "hardwood": ("Rating", USABLE, "Design Price Guarantee"),
    "mixture-process": ("y", CHECK, "x2*x3 z1"),
    "poison": ("time", USABLE, "poison treat"),
    "resin": ("Viscosity", USABLE, "Temp*Rate Temp^2"),
    "tyre": (TYRE, EFFECTS_ONLY, "silica silane"),
    "voltmeter": ("y", USABLE, "A A*C"),
    "yarn": ("y", USABLE, "x1*x2 x1*x3 x2*x3"),
    "cases/botched-run": ("y", USABLE, "A B A*B"),
    "cases/coded-and-natural": ("Yield", USABLE, "Temp Time pH Temp^2 Time^2 pH^2"),
    "cases/constrained-region": ("y", USABLE, "x1 x2 x1^2 x2^2"),
    "cases/five-active": ("y", EFFECTS_ONLY, "A B C D E"),
    "cases/noise-ccd": ("Yield", NOT_USABLE, ""),
    "cases/text-factor": ("Yield", USABLE, "Catalyst Temp Time"),
    "cases/three-of-six": ("Yield", CHECK, "Time Temp pH"),
}
_LEADING_TERMS = re.compile(r"(?:Active \w+|Significant at 5%|The likeliest|The largest)(.*?)\.(?: |$)")


@pytest.fixture(scope="module")
def analysed(from_init):
    return cache(lambda name: from_init(name, *CONCLUSIONS[name][0].split()))


def screen(results):
    return " ".join(" ".join(brief(results)).split())


def p_values(results, model):
    return rows(results, "anova", model=model).set_index("term")["p_value"]


def test_every_published_design_has_its_conclusion(shared):
    files = {path.stem for path in (shared / "data/designs").glob("*.csv")}
    assert files - set(CONCLUSIONS) == {"mpg"}  # which is no design


@pytest.mark.parametrize("name", CONCLUSIONS)
def test_the_verdict_and_the_terms(analysed, name):
    _, verdict, terms = CONCLUSIONS[name]
    results = analysed(name)
    assert set(results.tables.verdicts["verdict"]) == {verdict}
    text = screen(results)
    leading = _LEADING_TERMS.search(text)
    named = set(re.findall(r"[\w*^]+", leading[1])) if leading else set()
    assert set(terms.split()) <= named
    assert bool(named) == bool(terms)


@pytest.mark.parametrize("name", CONCLUSIONS)
def test_one_conclusion_in_a_designs_own_terms(analysed, name):
    verdict = CONCLUSIONS[name][1]
    text = screen(analysed(name))
    assert not re.search("(?i)double|preprocess|than chance|no model wins|do not use this model", text)
    assert not ("Active" in text and re.search("No (term|effect) stands out", text))
    assert ("One new run may be off" in text) == (verdict in (USABLE, CHECK))
    assert not ("terms are missing" in text and "Fewer terms" in text)


def test_box_and_meyers_outlier(analysed, from_init):
    results = analysed("box-meyer")
    assert "usable once run 13 is checked" in screen(results)
    assert results.tables.suspects[["sample", "set_aside"]].to_numpy().tolist() == [["13", False]]
    published = from_init("box-meyer", "y", models={"m": {"method": "surface", "terms": ["B", "C", "A*C"]}})
    assert "(deleted residual 6.1)" in screen(published)


def test_box_and_coxs_reciprocal(analysed, from_init):
    advice = "power of −1.35 to −0.30, so fit −1/time: add `transform: reciprocal`"
    assert advice in screen(analysed("poison"))
    model = {"method": "surface", "degree": 1, "interactions": True, "transform": "reciprocal"}
    followed = from_init("poison", "time", models={"m": model})
    assert "Box–Cox" not in screen(followed)
    f = rows(followed, "anova").set_index("term")["F"]
    assert f[["poison", "treat", "poison*treat"]].tolist() == pytest.approx([72.6, 28.3, 1.09], abs=0.05)


def test_a_blend_that_misses_the_sum_is_named(analysed):
    results = analysed("burn-rate")
    assert "add up to 1, but to 1.123 in row 6" in screen(results)
    assert "Together the terms are significant" in screen(results)
    assert results.models["y", "interactions"].calibration.design.mixture is not None


def test_a_process_factor_is_tested_jointly(analysed):
    assert p_values(analysed("mixture-process"), "interactions")["z1"] == pytest.approx(0.002, abs=5e-4)


def test_the_voltmeters_effects(analysed):
    p = p_values(analysed("voltmeter"), "interactions")
    assert p["A"] < 0.01 < p["A*C"] < 0.05


def test_a_botched_setting_leaves_the_factorials_model(analysed):
    model = analysed("cases/botched-run").models["y", "screening"]
    design = model.calibration.design
    assert [design.term_name(term) for term in design.terms] == ["A", "B", "A*B"]
    centre = pd.DataFrame(0.0, index=[0], columns=list("ABCD"))
    assert model.predict(centre)["prediction"][0] == pytest.approx(62.3, abs=0.05)
