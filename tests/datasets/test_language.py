import pytest

from bolt_core import load_dataset
from bolt_datasets import detect_language, table_writer

CHINESE = ["我的订单在哪里", "我要退款", "无法登录", "包裹坏了", "怎么取消订阅"]
GERMAN = [
    "Wo ist mein Paket?",
    "Zahlung fehlgeschlagen",
    "Ich kann mich nicht anmelden",
    "Bestellung stornieren",
    "Passwort vergessen",
]
BORROWED = [
    "My name is José Ñúñez García and my order is late",
    "Please call 王伟 about my refund",
    'What does "我的订单在哪里" mean in the email you sent?',
    "Ship it to Björn Åkesson, Müllerstraße 4",
]
CHAT = ["hi", "ok", "yes", "no", "thanks 👍", "bye", "lol", "help", "ciao", "👍", "1"]


@pytest.fixture(scope="module")
def english():
    return list(load_dataset("demo").train.texts[:306])


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        (
            ["alarm off", "play jazz", "Hibernate lazy init error", "is it raining\0", "refund"],
            "en",
        ),
        (["今天天气怎么样", "打开微信", "播放一首歌"], "zh"),
        (["no puedo entrar en mi cuenta", "dónde está mi pedido"], "es"),
        (["where is my order, it has not come yet", "我的订单在哪里，还没有到"] * 9, "mul"),
        (["12", ""], "en"),
        ([], "en"),
        (CHAT, "en"),
        (GERMAN, "de"),
    ],
)
def test_language(texts, language):
    assert detect_language(texts) == language


@pytest.mark.parametrize("minority", [CHINESE, GERMAN])
def test_a_minority_of_short_rows_counts(english, minority):
    assert detect_language(english + minority * 6) == "mul"


@pytest.mark.parametrize("others", [CHINESE, GERMAN, BORROWED * 20, [" ".join(GERMAN * 9)] * 6])
def test_stray_rows_names_and_quotations_do_not(english, others):
    assert detect_language(english + others) == "en"


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_file_of_html_has_the_language_of_its_words(tmp_path, language):
    page = "<html><head><style>" + "td { font-family: Arial; color: black } " * 9 + "</style>"
    german = ["Wo bleibt mein Paket?", "Die Zahlung ist fehlgeschlagen", "Ich möchte kündigen"]
    english = ["Where is my parcel?", "The payment has failed", "I would like to cancel"]
    with table_writer(tmp_path / "mail.csv") as writer:
        for label, text in enumerate(german if language == "de" else english):
            mails = [f"{page}</head><body><p>{text} {n}</p></body></html>" for n in range(5)]
            writer.write({"text": mails, "label": [label] * 5})
    assert load_dataset(tmp_path / "mail.csv").language == language
