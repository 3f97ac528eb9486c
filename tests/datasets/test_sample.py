import re

from skthreat.datasets import load_sample
from skthreat.neighbours import near_duplicate_groups


def test_the_sample_has_both_classes_and_no_copies():
    sample = load_sample()
    assert sample["label"].value_counts().min() > 150
    assert len(set(near_duplicate_groups(sample["text"], 1))) == len(sample)


def test_the_sample_points_at_nothing_real():
    text = "\n".join(load_sample()["text"]).replace("[.]", ".")
    assert set(re.findall(r"CVE-(\d+)", text)) == {"2099"}
    networks = set(re.findall(r"(\d+\.\d+\.\d+)\.\d+", text))
    assert networks == {"192.0.2", "198.51.100", "203.0.113"}
    assert set(re.findall(r"(\w+)\.(?:com|net|org|io)\b", text)) == {"example"}
