import json
import resource
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import pandas as pd
import pytest

from bolt_core import BoltError
from bolt_workflow import Classifier, fit, predict

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model(tmp_path_factory, demo, write_csv, bolt):
    folder = tmp_path_factory.mktemp("fitted")
    others = [("no label here", ""), ("", demo.known[0])]
    labelled = write_csv(folder / "labelled.csv", demo.labelled + others)
    (report,) = bolt("fit", labelled, "-o", folder / "model", "--json").records
    (folder / "report.json").write_text(json.dumps(report))
    return folder / "model"


def edit(file, old, new):
    file.write_text(file.read_text().replace(old, new))


def fit_rows(rows, **options):
    return fit([text for text, _ in rows], [label for _, label in rows], **options)


def test_fit_accounts_for_every_row_and_its_estimates_hold(model, demo):
    report = json.loads(model.with_name("report.json").read_text())
    assert report["rows"] == {"labelled": 252, "unknown": 0, "unlabelled": 1, "empty": 1}
    assert report["false_reject"] == 0.05
    assert report["false_reject_interval"] == pytest.approx([0.027, 0.080], abs=0.002)
    recalls = [point["unknown_recall"] for point in report["trade_off"]]
    assert recalls == sorted(recalls)
    assert recalls[2] == report["unknown_recall"]

    known = [row for row in demo.test + demo.dev if row[1] in demo.known]
    answers = predict(model, [text for text, _ in known])
    right = [answer["nearest"] == label for answer, (_, label) in zip(answers, known, strict=True)]
    assert sum(right) / len(known) == pytest.approx(report["accuracy"], abs=0.08)
    assert sum(answer["is_unknown"] for answer in answers) / len(known) < 0.1


def test_a_new_process_with_no_cached_vectors_agrees(
    model, demo, bolt_process, write_csv, read_csv, tmp_path
):
    rows = [(f"00{n}", text, "=1+1") for n, (text, _) in enumerate(demo.test[:30])]
    tickets = write_csv(tmp_path / "tickets.csv", rows, ("id", "Message", "score"))
    moved = shutil.copytree(model, tmp_path / "moved")
    bolt_process("predict", moved, tickets, "-o", tmp_path / "out.csv")
    written = read_csv(tmp_path / "out.csv")
    assert list(written[0]) == [
        "id",
        "Message",
        "input_score",
        "prediction",
        "is_unknown",
        "nearest",
        "score",
        "confidence",
        "reason",
    ]
    assert [row["id"] for row in written] == [row[0] for row in rows]
    assert {row["input_score"] for row in written} == {"'=1+1"}
    expected = predict(Classifier.load(model, {"cache": False}), [row[1] for row in rows])
    assert [row["prediction"] for row in written] == [row["prediction"] or "" for row in expected]
    assert [float(row["score"]) for row in written] == pytest.approx(
        [row["score"] for row in expected], abs=2e-4
    )


def test_nonsense_is_unknown_and_keeps_its_nearest_class(model, bolt, demo):
    texts = ["", "   ", "12345", "?!", "asdfghjkl", "xq zzkv wrtplk", "sdkfj sdlkfj wer"]
    answers = bolt("predict", model, "--json", *(f"--text={text}" for text in texts)).records
    assert [(a["prediction"], a["is_unknown"]) for a in answers] == [(None, True)] * len(texts)
    assert all(answer["nearest"] in demo.known for answer in answers)


def test_a_column_of_a_hugging_face_dataset_gives_class_names(demo):
    texts, labels = zip(*demo.labelled, strict=True)
    names = sorted(set(labels))

    class Column(list):
        features = SimpleNamespace(names=names)

    classifier = fit(texts, Column(map(names.index, labels)), encoder="tfidf", turns=0)
    assert sorted(classifier.classes) == names


def test_a_class_made_of_numbers_keeps_its_numbers(demo):
    numbers = [(str(4400 + 37 * n), "order number") for n in range(12)]
    answers = predict(fit_rows(demo.labelled + numbers, turns=0), ["4511", ""])
    assert [answer["prediction"] for answer in answers] == ["order number", None]


def test_top_k_ranks_distinct_classes(model, demo):
    (answer,) = predict(model, [demo.test[0][0]], top_k=3)
    assert len({answer["nearest"], answer["nearest_2"], answer["nearest_3"]}) == 3
    assert answer["support"] >= answer["support_2"] >= answer["support_3"]


def test_a_data_frame_keeps_its_index_and_types(model):
    frame = pd.DataFrame(
        {"text": ["where is my parcel", None], 7: pd.array([2**60 + 1, None])}, index=["b", "a"]
    )
    answered = predict(model, frame)
    pd.testing.assert_frame_equal(answered[["text", 7]], frame)
    assert answered.loc["a", "is_unknown"]


def test_five_examples_a_class_and_a_class_of_one(demo):
    rows = [row for name in demo.known[:3] for row in [r for r in demo.train if r[1] == name][:5]]
    classifier = fit_rows([*rows, ("Do you sell gift vouchers for birthdays?", "007")])
    # Fifteen held-out scores cannot promise less than one rejection in sixteen.
    assert classifier.expectations["false_reject"] == 0.0625
    assert predict(classifier, ["Do you sell gift vouchers?"])[0]["prediction"] == "007"


def test_marked_unknowns_are_learned_and_never_a_class(demo):
    marked = [(text, "other") for text, label in demo.train if label in demo.hidden]
    unseen = [text for text, label in demo.test if label in demo.hidden]
    plain = fit_rows(demo.labelled, turns=0)
    taught = fit_rows(demo.labelled + marked, unknown_label="other", turns=0)
    assert "other" not in taught.classes
    caught = taught.decide(unseen).is_unknown.mean()
    assert caught > plain.decide(unseen).is_unknown.mean() + 0.2
    assert taught.expectations["marked_unknown_recall"] == pytest.approx(caught, abs=0.2)


def test_the_model_holds_no_training_text(model, demo):
    stored = b"".join(file.read_bytes() for file in model.iterdir())
    assert {file.suffix for file in model.iterdir()} == {".json", ".safetensors"}
    assert not any(text.encode() in stored for text, _ in demo.labelled if len(text) > 20)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: (m / "method.safetensors").write_bytes(b"cut"), "damaged .method.safetensors"),
        (lambda m: (m / "method.json").unlink(), "damaged .method.json"),
        (lambda m: (m / "model.json").write_text("{"), "damaged"),
        (lambda m: (m / "model.json").write_text('{"format": 99}'), "format 99.*Upgrade"),
        (lambda m: edit(m / "model.json", "cancel_order", "other"), "model.json has changed"),
        (lambda m: (m / "model.json").unlink(), "not a BOLT model"),
    ],
)
def test_a_damaged_model_is_explained(model, tmp_path, damage, message):
    damage(shutil.copytree(model, tmp_path / "copy"))
    with pytest.raises(BoltError, match=message):
        predict(tmp_path / "copy", ["hello"])


@pytest.mark.parametrize(
    "command",
    [
        "predict in.csv",
        "predict in.csv --text hello --json",
        "evaluate in.csv in.csv",
        "distill in.csv in.csv -o out",
        "export in.csv -o out",
        "serve in.csv --port 0",
    ],
)
def test_a_file_is_not_taken_for_a_model(bolt, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("text,label\nhello,greeting\n")
    message = "in.csv is a file, but a model is the folder that `bolt fit` writes."
    assert message in bolt(*command.split(), status=2).stderr
    with pytest.raises(BoltError, match=message):
        predict("in.csv", ["hello"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty|no rows"),
        ("text,label\n", "no rows"),
        ("text,label\na b,x\nc d,x\n", "one class, 'x'"),
    ],
)
def test_a_file_that_cannot_be_learned_from(tmp_path, content, message):
    (tmp_path / "in.csv").write_text(content)
    with pytest.raises(BoltError, match=message):
        fit(tmp_path / "in.csv", out=tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_fit_never_replaces_a_folder_of_other_files(model):
    with pytest.raises(BoltError, match="would be lost"):
        fit(model.with_name("labelled.csv"), out=model.parent)


def test_a_write_that_fails_leaves_the_earlier_model(model, bolt_process, tmp_path):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    earlier = shutil.copytree(model, tmp_path / "model")
    arguments = ["fit", model.with_name("labelled.csv"), "-o", earlier, "-e", "tfidf", "--turns", 0]
    assert "File too large" in bolt_process(*arguments, status=2, preexec_fn=small_disk).stderr
    assert Classifier.load(earlier).model.method.encoder.name == "minilm"
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_ctrl_c_leaves_the_earlier_output(model, tmp_path):
    (tmp_path / "in.txt").write_text("where is my parcel\n" * 300_000)
    (tmp_path / "out.csv").write_text("earlier")
    command = [sys.executable, "-m", "bolt_core", "predict", model, "in.txt", "-o", "out.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(tmp_path.glob(".bolt-partial-*/*")):
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        assert process.communicate()[1].strip() == "Interrupted."
    assert process.returncode == 130
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.txt", "out.csv"]


def test_dates_pass_through_json_output(model, bolt, tmp_path):
    pd.DataFrame({"text": ["hello"], "day": [pd.Timestamp("2024-05-01")]}).to_parquet(
        tmp_path / "in.parquet"
    )
    (answer,) = bolt("predict", model, tmp_path / "in.parquet", "--json").records
    assert answer["day"] == "2024-05-01 00:00:00"


def test_a_link_does_not_hide_the_request(model):
    (answer,) = predict(model, ["https://example.com/xKqZ9wQjvzzkqxjqkzx where is my refund"])
    assert answer["prediction"] == "refund_status"


def test_classes_that_are_one_template_each_promise_no_rate():
    templates = {"track": "Where is my order {}?", "refund": "Please refund invoice {} now"}
    rows = [(form.format(n), name) for name, form in templates.items() for n in range(48200, 48230)]
    classifier = fit_rows(rows)
    assert classifier.expectations["false_reject"] is None
    answers = predict(classifier, ["Where is my order 49731?", "Tell me a joke"])
    assert [answer["prediction"] for answer in answers] == ["track", None]


def test_two_classes_are_enough_for_a_method_that_trains(demo):
    rows = [row for row in demo.labelled if row[1] in demo.known[:2]]
    fitted = fit(*zip(*rows, strict=True), method="ab", encoder="tfidf", settings={"epochs": 1})
    assert set(fitted.classes) == set(demo.known[:2])


def test_it_predicts_from_inside_the_model_s_folder(bolt, model):
    assert len(bolt("predict", ".", "--text", "my parcel", "--json", cwd=model).records) == 1


def test_a_file_in_place_of_the_model_is_told_the_order(bolt, write_csv, tmp_path):
    file = write_csv(tmp_path / "in.csv", [("my parcel", "delivery")])
    assert "`bolt predict MODEL FILE`" in bolt("predict", file, "model", status=2).stderr
