import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bolt_core import create_encoder, load_dataset
from bolt_encoders.features import featurise
from bolt_encoders.ngrams import ngram_counts
from bolt_encoders.preparing.markup import without_markup
from bolt_encoders.preparing.openings import openings
from bolt_encoders.preparing.preparation import Preparation
from bolt_encoders.preparing.replies import without_quoted_replies
from bolt_encoders.preparing.windows import Windows

DEMO = load_dataset("demo").train
TEXTS, LABELS = list(DEMO.texts), np.unique(DEMO.labels, return_inverse=True)[1]
NOTICE = "This message is confidential. If it has reached you by mistake, please delete it at once."
FOOTERS = [
    NOTICE,
    "Ticket {number} has been assigned to {name}, who will answer within two working days.",
    "Northwind Limited is registered in England, and your account manager is {name}. Thank you.",
]
NAMES = ["Anna Berg", "Tom", "Priya Nair", "Luis de la Cruz", "Mei Chen", "Olu", "Sam Reed"]
CLEAN = Preparation.learn([])(TEXTS)


def filled(template, rng):
    return template.format(number=rng.randrange(10**6), name=rng.choice(NAMES))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<html><head><title>x</title><style>p{}</style></head><body><p>Hi</p>you", "Hi\nyou"),
        (
            "<div>My c<b>ar</b>d\n is &lt;lost&gt;</div><div>Thanks</div>",
            "My card is <lost>\nThanks",
        ),
        ("Lost card\n\n<p>Größe 我的卡</p><!-- a note -->", "Lost card\nGröße 我的卡"),
        ("Lost card <html><body>Help</body></html> A footer", "Lost card\nHelp\nA footer"),
        ("Hi,<div>my card</div><script>run()</script>", "Hi,\nmy card"),
        ("Hi <b>team</b>,<br>it broke &amp; <me@x.org>", "Hi team,\nit broke & <me@x.org>"),
        ("<div>" * 1000 + "deep" + "</div>" * 1000, "deep"),
    ],
    ids=range(7),
)
def test_markup_becomes_its_text(text, expected):
    assert without_markup(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "How do I centre a <div> in a <table>?",
        "<div> ignores its height",
        "<div>x</div> is not centred",
        "Why is <div>x</div> not centred?",
        "if a < b and c > d, List<String> fails",
        "Should I use <br> or &nbsp; here?",
        "`<b>x</b>` is not bold",
        "Crash\nRun this page:\n<html><body><script>go()</script></body></html>",
        "<p></p>",
    ],
)
def test_a_text_about_tags_keeps_them(text):
    assert without_markup(text) == text


HEADERS = "From: Bo <bo@x.org>\nSent: Monday\nSubject: Order\n\n"
OWN = "It has still not come, so cancel it."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No.\r\n\r\nOn 3 May 2024, Bo <bo@x.org> wrote:\r\n> Did it come?", "No."),
        ("Nein.\n\nAm 03.05.2024 um 10:00 schrieb Bo:\n> Kam es an?", "Nein."),
        (f"{OWN}\n\n-----Original Message-----\n{HEADERS}It has left.", OWN),
        (f"FYI\n\n{HEADERS}It broke.", "FYI\nIt broke."),
        (f"{OWN}\n----- Forwarded message -----\n{HEADERS}It broke.", f"{OWN}\nIt broke."),
        ("On 3 May 2024, Bo <bo@x.org> wrote:\n> Did it come?", "Did it come?"),
        ("It fails:\n> make\n> error 1\n> stop", "It fails:\n> make\n> error 1\n> stop"),
        ("On 3 May, Bo wrote:\n> Did it come?\nNo.\n> Cancel it?\nYes.", "No.\nYes."),
        ("No.\n\nOn 3 May 2024, Bo <bo@x.org>\nwrote:\n\n> Did it come?", "No."),
        ("No.\nEl 3 may 2024, Bo escribió:\n> ¿Llegó?", "No."),
        ("Non.\nLe 3 mai 2024, Bo a écrit :\n> Est-il arrivé ?", "Non."),
        ("Nee.\nOp 3 mei 2024 schreef Bo:\n> Is het er?", "Nee."),
        ("Нет.\n3 мая 2024 Бо написал(а):\n> Пришло?", "Нет."),
        (f"FYI\n{HEADERS.strip()}\nIt broke.", "FYI\nIt broke."),
        (f"{OWN}\nTo: Paris\nDate: 3 May\n> x\ny", f"{OWN}\nTo: Paris\nDate: 3 May\n> x\ny"),
        (f"{OWN}\nTo: Bo\nSubject:\n\n> x", f"{OWN}\nTo: Bo\nSubject:\n\n> x"),
    ],
    ids=range(16),
)
def test_quoted_replies_go_and_forwards_stay(text, expected):
    assert without_quoted_replies(text) == expected


def test_a_long_odd_line_is_kept_whole_and_does_not_stall_the_parser():
    own = "2020/1/1" + " <@" * 6000
    assert without_quoted_replies(f"{own}\nOn 3 May, Bo wrote:\n> Did it come?") == own


def test_a_reply_in_html_goes():
    mail = "<div>No.</div><div>On 3 May, Bo &lt;b@x.org&gt; wrote:</div><blockquote>Hm</blockquote>"
    assert Preparation.learn([])([mail]) == ["No."]


@pytest.mark.parametrize("labels", [LABELS, None], ids=["labelled", "unlabelled"])
@pytest.mark.parametrize(
    "mess",
    [
        lambda text, rng: f"{text}\n\n{NOTICE}",
        lambda text, rng: (
            f"{text} {filled(rng.choice(FOOTERS), rng)}" if rng.random() < 0.8 else text
        ),
        lambda text, rng: f"{NOTICE * 24} {text}\n{filled(FOOTERS[1], rng)}",
        lambda text, rng: f"{text}\n{filled(rng.choice(FOOTERS[1:]), rng)} {NOTICE}",
        lambda text, rng: f"{text}\nSent from my iPhone" if rng.random() < 0.3 else text,
        lambda text, rng: f"{text}本邮件仅供指定收件人使用，如有误收请立即删除。",
    ],
    ids=["one", "three", "preamble", "stacked", "signature", "chinese"],
)
def test_boilerplate_is_cut_from_new_texts(mess, labels):
    rng = random.Random(0)
    preparation = Preparation.learn([mess(text, rng) for text in TEXTS], labels)
    assert preparation([mess(text, rng) for text in TEXTS]) == CLEAN


def test_a_footer_of_the_unlabelled_texts_alone_is_cut():
    traffic = [f"{text}\n{NOTICE}" for text in TEXTS[1::2]]
    assert Preparation.learn(TEXTS[::2] + traffic, LABELS[::2])(traffic) == CLEAN[1::2]


@pytest.mark.parametrize("is_labelled", [True, False])
@pytest.mark.parametrize(
    "own",
    [
        [f"I would like to cancel my order number {n} because {TEXTS[7 * n]}" for n in range(40)],
        [
            f"I dispute the debt on account {n}, and ask you to prove it within thirty days. {name}"
            for n in range(6)
            for name in NAMES
        ],
        [
            f"The whole site has been down since this morning and nobody can log in. {end} {name}"
            for end in ("Please help.", "Any news?", "Fix it now!", "Thanks,")
            for name in NAMES
        ],
    ],
    ids=["template", "form letter", "near copies"],
)
def test_a_class_keeps_its_own_recurring_words_and_loses_the_footer(own, is_labelled):
    texts = [f"{text}\n{NOTICE}" for text in TEXTS + own]
    labels = np.append(LABELS, [LABELS.max() + 1] * len(own)) if is_labelled else None
    assert Preparation.learn(texts, labels)(texts) == CLEAN + own


@pytest.mark.parametrize("name", ["banking", "clinc", "hwu"])
def test_clean_intents_have_no_boilerplate(name, mirror):
    assert not len(Preparation.learn(load_dataset(name).train.texts).boilerplate.shingles)


WITH_NOTICE = Preparation.learn([f"{text}\n{NOTICE}" for text in TEXTS])
SCRAPS = [NOTICE, "<p>", "</p>", "<html>", "\n", " ", "> ", "On 3 May, Bo wrote:", "\ud800", "\0"]


@given(st.lists(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=5)).map("".join), max_size=4))
def test_each_text_is_prepared_alone_and_never_emptied(texts):
    prepared = WITH_NOTICE(texts)
    assert prepared == [WITH_NOTICE([text])[0] for text in texts]
    assert all(after for before, after in zip(texts, prepared, strict=True) if before)
    assert WITH_NOTICE([NOTICE]) == [NOTICE]


def test_only_lines_of_capitals_are_lowered():
    texts = ["DIE STRAßE IST GESPERRT\nDer ICE nach Köln fällt aus."]
    assert WITH_NOTICE(texts) == ["die straße ist gesperrt\nDer ICE nach Köln fällt aus."]


def test_the_default_preparation_changes_nothing():
    texts = ["<p>HELP</p>", "x" * 30_000]
    assert Preparation()(texts) == texts


def test_windows_count_by_their_length():
    windows = Windows(["abc", "d", "e"], np.array([0, 2]))
    vectors = np.array([[4, 0], [0, 4], [1, 2]], dtype=np.float32)
    assert windows.mean(vectors).tolist() == [[3, 1], [1, 2]]


@pytest.mark.slow
def test_a_long_text_is_read_up_to_its_last_window():
    encoder = create_encoder("minilm", {"max-length": 5})
    text = "one two three four five six seven eight nine ten"
    assert encoder.windows(text, 2) == ["one two three", "four five six", "seven eight nine ten"]
    assert encoder.windows("one two three", 2) == ["one two three"]
    vectors = featurise([text, "one"], encoder, Preparation(windows=2)).vectors
    first, second, short = encoder.encode(["one two three", "four five six", "one"])
    np.testing.assert_allclose(vectors, [(first + second) / 2, short], atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("word", ["a", "information", "中", "b" + " " * 10])
def test_a_window_is_full_however_many_bytes_a_token_takes(word):
    encoder = create_encoder("minilm", {"max-length": 66})
    first, second, _ = encoder.windows(" ".join([word] * 300), 2)
    assert first.split() == second.split() == [word.strip()] * 64


@pytest.mark.parametrize(
    ("text", "opening"),
    [
        ("", ""),
        ("a" * 225, ""),
        ("a" * 226, "a" * 150),
        ("中" * 75, ""),
        ("a" + "中" * 75, "a" + "中" * 49),
        ("a\ud800" * 150, "a?" * 75),
        ("-" * 200 + "\n" + "a" * 226, "a" * 150),
        ("Hi," + "\xa0\u200c" * 200 + "a" * 226, "Hi " + "a" * 147),
        ("=" * 300 + " Where is my parcel?", ""),
        ("हैं। " * 30, "हैं। " * 11 + "है"),
    ],
    ids=range(10),
)
def test_only_a_long_text_has_an_opening(text, opening):
    assert openings([text]) == [opening]


@pytest.mark.slow
def test_an_opening_gets_its_weight():
    encoder, opening = create_encoder("minilm"), "My parcel is late. " * 7 + "Where has it got?"
    texts = ["Hello", opening + " The weather here has been lovely all week." * 3]
    features = featurise(texts, encoder, Preparation(opening=0.2))
    (short, whole, start), layers = encoder.encode_layers([*texts, opening])
    np.testing.assert_allclose(features.vectors, [short, 0.8 * whole + 0.2 * start], atol=1e-5)
    np.testing.assert_array_equal(features.layers, layers[[0, 2]])
    assert (features.ngrams != ngram_counts(texts) + 2 * ngram_counts(["", opening])).nnz == 0


@pytest.mark.parametrize("ending", ["in full.", "at 9 am.", "is up to us.", "of it.", "as is."])
def test_a_preamble_is_cut_to_its_last_short_word(ending):
    preamble = f"This helpdesk applies the published telecommunications {ending}"
    texts = [f"{preamble} {text}" for text in TEXTS]
    assert Preparation.learn(texts, LABELS)(texts) == CLEAN
