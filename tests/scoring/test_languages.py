import random
from dataclasses import replace
from itertools import cycle

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tokenizers import Tokenizer, models

from skthreat import NgramClassifier, TweetCleaner, save
from skthreat.cli import main
from skthreat.datasets import load_sample
from skthreat.scoring import (
    Languages,
    LanguageSurvey,
    _frequencies,
    _languages,
    as_detector,
    load_model,
)
from skthreat.text import RECIPES
from tests.checkpoints import write_checkpoint
from tests.streams.helpers import Watching

GERMAN = [
    "Das ist doch wirklich nicht dein Ernst, und du weißt es auch",
    "Wir haben heute keine Zeit, aber vielleicht kommen wir morgen wieder",
    "Ich finde, dass man darüber nicht immer streiten sollte",
]
CHINESE = [
    "我们今天没有时间，但是明天可以",
    "因为这个问题，所以他们已经走了",
    "如果你们自己不能，那么还是什么",
]


def languages_of(model, posts):
    posts = list(posts) * (4 if len(posts) < 10 else 1)
    return Languages(as_detector(model.fit(posts, [n // 3 % 2 for n in range(len(posts))])))


def linear(*steps):
    return make_pipeline(*steps, LogisticRegression())


@pytest.fixture(scope="module")
def english(detector):
    return Languages(as_detector(detector), ["en"])


@pytest.mark.parametrize(
    "model",
    [
        NgramClassifier(),
        make_pipeline(TweetCleaner(**RECIPES["stemmed"]), NgramClassifier()),
        linear(TfidfVectorizer(stop_words="english")),
        linear(TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5))),
        CalibratedClassifierCV(linear(TfidfVectorizer()), cv=2),
    ],
)
def test_english_is_found_in_any_kind_of_vocabulary(model):
    found = languages_of(model, load_sample()["text"][:200])
    assert (found.codes, found.are_assumed) == (["en"], False)


@pytest.mark.parametrize(
    ("posts", "codes"), [(GERMAN, {"de"}), (CHINESE, {"zh"}), (GERMAN + CHINESE, {"de", "zh"})]
)
def test_a_model_knows_the_languages_that_it_was_trained_on(posts, codes):
    # Each post four times with other endings, since copies count once toward a vocabulary.
    varied = [
        f"{post} {' '.join(f'w{n}x{k}' for k in range(30))}" for n in range(4) for post in posts
    ]
    found = languages_of(NgramClassifier(), varied)
    assert set(found.codes) == codes
    assert {found.read(post)[:2] for post in posts} == {(code, True) for code in codes}
    assert not found.read("Ты полный урод").is_known


def test_a_language_without_a_list_of_words_is_known_by_its_letters():
    posts = [" ".join(f"{letter}ா{'கசடதபற'[n]}" for letter in "அஆஇஉஎகசடதநபமயரலவ") for n in range(6)]
    varied = [
        f"{post} {' '.join(f'w{n}x{k}' for k in range(30))}" for n, post in enumerate(posts * 2)
    ]
    assert languages_of(NgramClassifier(), varied).codes == ["ta"]


def test_a_model_without_a_vocabulary_is_taken_for_english():
    found = languages_of(linear(HashingVectorizer(n_features=64)), GERMAN)
    assert (found.codes, found.are_assumed) == (["en"], True)


def test_an_encoder_knows_the_words_of_its_tokenizer(tmp_path):
    model = load_model(f"hf:{write_checkpoint(tmp_path, labels=['ok', 'toxic'])}", raw=True)
    words = "[UNK] nicht wirklich vielleicht darüber sollte immer wieder".split()  # noqa: SIM905
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    model.encoder_ = replace(model.encoder_, tokenizer=tokenizer.to_str())
    assert Languages(as_detector(model)).codes == ["de"]
    # So it is with the multilingual encoder, once it is cut to the scripts of its posts.
    (survey := LanguageSurvey(as_detector(model))).add(["Ты полный урод", GERMAN[0]])
    assert 'such as "ru", and this model knows only "de"' in survey.finding()


@pytest.mark.parametrize(
    ("text", "language", "is_judged"),
    [
        ("die die die", "en", True),
        ("", "en", True),
        ("Oh well ¯\\_(ツ)_/¯", "en", True),
        ("😀😀😀 1234", "en", True),
        ("уоu аrе аn іdіоt, 𝐚 𝐟𝐨𝐨𝐥", "en", True),
        ("Dinner with @Пользователь at https://example.org/Москва", "en", True),
        (GERMAN[0], "de", False),
        ("Ich bringe dich um", "de", False),
        ("Te voy a matar, basura", "es", False),
        ("Ti ammazzo, stronzo", "it", False),
        ("Zabiję cię", "pl", False),
        *((text, "en", True) for text in ["wat u doin", "dat boi", "ur an idoit", "smh lmao af"]),
        *((text, "en", True) for text in ["El Paso, Los Angeles", "Pokémon", "adios, loser"]),
        ("@user Ты урод 😀😀😀 https://example.org/a-long-latin-path", "ru", False),
        ("с у к а", "ru", False),
        ("&#1089;&#1091;&#1082;&#1072;", "ru", False),
        ("滚", "zh", False),
        ("死ねばいいのに", "ja", False),
        ("أنت غبي جدا", "ar", False),
        ("ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ", "und", False),
        ("What a nice day it is, and thanks to you all! " * 5 + "Я тебя убью", "ru", False),
    ],
)
def test_what_an_english_model_can_judge(english, text, language, is_judged):
    reading = english.read(text)
    assert (reading.language, reading.is_judged(flagged=False)) == (language, is_judged)


def test_foreign_padding_does_not_hide_what_was_flagged(english):
    assert english.read("You are an idiot. " + CHINESE[0]).is_judged(flagged=True)
    assert not english.read(CHINESE[0]).is_judged(flagged=True, stated=True)
    for padding in ("te voy a matar esta noche basura", GERMAN[0]):
        reading = english.read(f"you moron, {padding}")
        assert (reading.is_judged(flagged=True), reading.is_judged(flagged=False)) == (True, False)
    assert not english.read("Die Katze ist müde").is_judged(flagged=True)


def test_short_posts_are_weighed_for_other_models_too(detector):
    german = Languages(as_detector(detector), ["de"])
    posts = ["Ich bringe dich um", "fuck you", "hijo de puta"]
    assert [german.read(post)[:2] for post in posts] == [("de", True), ("en", False), ("es", False)]


@given(st.text())
def test_no_text_with_a_russian_sentence_passes_as_harmless(english, text):
    assert not english.read(f"Ты полный дурак, я тебя убью {text}").is_judged(flagged=False)


def test_a_brand_in_latin_letters_does_not_make_a_post_foreign(detector):
    russian = Languages(as_detector(detector), ["ru"])
    assert russian.read("Вчера купил новый Samsung Galaxy").is_judged(flagged=False)
    assert not russian.read("Вчера: I will find you and hurt you").is_judged(flagged=False)


def test_given_languages_bring_their_scripts(detector):
    found = Languages(as_detector(detector), "ta, sr-Latn")
    assert found.knows("SR") and not found.knows("en")
    assert all(found.read(text).is_known for text in ["வணக்கம் நண்பரே", "Добар дан", "Dobar dan"])
    with pytest.raises(ValueError, match='such as en,de, not "english"'):
        Languages(as_detector(detector), ["English"])


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("everyday", 0, 0.003), ("german", 0.98, 1), ("portuguese", 0.85, 1), ("chinese", 0.99, 1)],
)
def test_the_share_of_real_posts_that_is_refused(english, data_folder, name, least, most):
    posts = pd.read_csv(data_folder / name / "test.csv", nrows=1000)["text"]
    refused = sum(not english.read(post).is_judged(flagged=False) for post in posts)
    assert least <= refused / len(posts) <= most


@pytest.fixture
def files(detector, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(detector, "model.skthreat")
    sample = load_sample()[["text", "label"]]
    for name, copies in {"few.csv": 10, "many.csv": 50}.items():
        german = pd.DataFrame({"text": GERMAN * copies, "label": "ok"})
        pd.concat([sample, german]).to_csv(name, index=False)


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize("command", ["predict", "evaluate", "review", "digest"])
def test_each_command_warns_of_many_foreign_posts(command, capsys):
    for file, n_warnings in {"few.csv": 0, "many.csv": 1}.items():
        assert main([command, "model.skthreat", file]) == 0
        assert capsys.readouterr().err.count('"de", and this model knows only "en"') == n_warnings


def test_a_lone_post_in_slang_gets_no_warning(detector):
    for post, is_foreign in {"dat boi": False, "Ich bringe dich um": True}.items():
        (survey := LanguageSurvey(as_detector(detector))).add([post])
        assert bool(survey.finding()) == is_foreign


@pytest.mark.parametrize(("post", "warns"), [("you are a l0ser @bob", False), (GERMAN[0], True)])
def test_a_survey_loads_no_word_counts_that_cannot_matter(detector, monkeypatch, post, warns):
    monkeypatch.delattr("skthreat.scoring._frequencies._frequency_in")
    (survey := LanguageSurvey(as_detector(detector))).add([post])
    assert not survey.languages.read(post, roughly=True).is_known
    assert bool(survey.finding()) == warns


@pytest.mark.parametrize("code", _frequencies._COUNTED)
def test_no_word_is_commoner_than_is_assumed_without_the_counts(code):
    counts, function_words = _frequencies._frequency_in(code).__self__, _languages._words()[code]
    others = (
        n
        for word, n in counts.items()
        if len(word) > 1 and word.isalpha() and word not in function_words
    )
    assert max(others) < _frequencies._MOST_OTHER_WORD
    assert max(counts.values()) < _frequencies._MOST_FUNCTION_WORD


@pytest.mark.parametrize("code", ["en", "de"])
def test_a_sparing_reading_knows_the_same_posts(detector, code):
    languages, rng = Languages(as_detector(detector), [code]), random.Random(0)
    words = f"you are the a ser que de je weet faire basura cię урод {GERMAN[0]}".split()
    for post in (" ".join(rng.sample(words, rng.randint(1, 5))) for _ in range(300)):
        assert languages.read(post, sparingly=True).is_known == languages.read(post).is_known


def test_a_watcher_says_so_once_and_before_its_end(detector):
    with Watching(detector, cycle(GERMAN), queue_size=100) as run:
        run.until(lambda: run.status.scored > 600)
        assert sum('such as "de"' in notice for notice in run.notices) == 1
