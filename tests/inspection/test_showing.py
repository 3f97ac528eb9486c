import re

from sklearn.base import clone

from skthreat.inspection import explain
from tests.inspection.pages import MARKUP, Page


def test_a_post_and_its_label_stay_text_in_a_page_and_in_a_notebook(linear):
    model = clone(linear).fit([f"malware {MARKUP}", "lunch"], [MARKUP, "<b>"])
    explanation = explain(model, post := f"malware http://a.example/{MARKUP}", label=[MARKUP])
    page, cell = Page(explanation.to_html()), Page(explanation._repr_html_())
    for shown in (page, cell):
        shown.check_inert()
        assert post in shown.text
    assert page.policy.startswith("default-src 'none'")
    assert any("mathjax_ignore" in found.get("class", "") for _, found in cell.tags)


def test_marks_that_reorder_a_line_are_spelt_out(detector):
    explanation = explain(detector, "malware \u202e lunch")
    for shown in (explanation.to_html(), explanation.to_text()):
        assert "\u202e" not in shown
        assert r"\u202e" in shown


def test_only_our_own_colours_reach_a_terminal(detector):
    explanation = explain(detector, "malware \x1b[2J\x07\nPrediction: ok")
    plain, coloured = explanation.to_text(), explanation.to_text(colour=True)
    assert re.search(r"\x1b\[[0-9;]+mmalware\x1b\[0m", coloured)
    assert re.sub(r"\x1b\[[0-9;]+m", "", coloured) == plain
    assert "\x1b" not in plain
    assert len(re.findall("^Prediction", plain, re.MULTILINE)) == 1


def test_the_strongest_weights_are_of_either_sign(linear):
    explanation = explain(linear, "malware qqq lunch")
    assert explanation.strongest().index.tolist() == ["malware", "lunch"]
    assert explanation.strongest(1).index.tolist() == [explanation.weights.abs().idxmax()]
