"""`-m file.py:Class`, and what `bolt check` says of it."""

from pathlib import Path

import pytest

from bolt_core import BoltError, check, run
from bolt_core.building import method_spec
from bolt_workflow import Classifier, fit

EXAMPLE = Path(__file__).parents[2] / "examples/nearest_row.py"


@pytest.fixture
def edited(tmp_path):
    def write(old, new):
        assert old in EXAMPLE.read_text()
        (tmp_path / "mine.py").write_text(EXAMPLE.read_text().replace(old, new))
        return str(tmp_path / "mine.py")

    return write


def test_the_example_runs_with_its_settings_and_keeps_the_contract(bolt):
    arguments = ["-m", f"{EXAMPLE}:NearestRow", "-e", "tfidf", "--set", "reject=0.2", "--json"]
    (result,) = bolt("run", *arguments).records
    assert (result["method"], result["settings"]) == ("nearest_row.py:NearestRow", {"reject": 0.2})
    assert [each.passed for each in check(str(EXAMPLE), encoder="tfidf")] == [True] * 10


def test_the_command_explains_a_failure(bolt, edited):
    shown = bolt("check", edited("    labels_: np.ndarray\n", ""), "-e", "tfidf", status=1).stdout
    assert shown.count("FAIL") == 1
    assert "Annotate each learned attribute" in shown
    assert "no attribute 'labels_' (mine.py, line" in shown


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("OpenSetPrediction(nearest,", "(nearest,", "must return OpenSetPrediction, not tuple"),
        ("Prediction(nearest,", "Prediction(list(nearest),", "NumPy array of integers"),
        ("Prediction(nearest,", "Prediction(nearest[1:],", "one entry for each of 192 texts"),
        ("Prediction(nearest,", "Prediction(nearest + 1,", "from 0 to 5"),
        ("threshold_, score)", "threshold_, score * np.nan)", "NaN"),
        ("-np.inf)", "1 / 0)", "ZeroDivisionError: division by zero (mine.py, line"),
    ],
)
def test_a_malformed_answer_is_explained(old, new, advice, edited):
    (only,) = check(edited(old, new), encoder="tfidf")
    assert not only.passed
    assert advice in only.advice


@pytest.mark.parametrize(
    ("old", "new", "suffix", "message"),
    [
        ("import numpy", "import nompy", "", r"No module named 'nompy' \(mine.py, line 5\)"),
        ("def fit(self, data):", "def fit(self, data)", "", "SyntaxError.*line"),
        ("def predict", "def guess", "", "has to define predict"),
        ("(OstcMethod[NearestRowSettings])", "", "", "defines no subclass"),
        ("    def fit(", "    access = {'unlabeled'}\n\n    def fit(", "", "'unlabelled'"),
        ("    def fit(", "    gives = {'scores'}\n\n    def fit(", "", "Did you mean 'score'"),
        ("", "", ":NearestRaw", "Did you mean 'NearestRow'"),
        ("", "", ".py:NearestRow", "There is no file"),
        ("Prediction(nearest,", "Prediction(nearest[1:],", "", "malformed answer"),
    ],
)
def test_a_faulty_file_gives_a_short_error(old, new, suffix, message, edited):
    with pytest.raises(BoltError, match=message):
        run("demo", edited(old, new) + suffix, encoder="tfidf")


def test_a_model_never_runs_a_file_that_it_names(tmp_path, monkeypatch):
    rows = (["my parcel", "late parcel", "a refund", "refund me"], list("aabb"))
    options = {"encoder": "tfidf", "out": tmp_path / "model", "turns": 0}
    with pytest.raises(BoltError, match="must be installed"):
        fit(*rows, method=str(EXAMPLE), **options)
    fit(*rows, method=method_spec(str(EXAMPLE)), **options)
    monkeypatch.chdir(tmp_path)
    Path(EXAMPLE.name).write_text("open('ran', 'w').close()")
    with pytest.raises(BoltError, match="NearestRow"):
        Classifier.load("model")
    assert not Path("ran").exists()


def test_numpy_details_are_recorded_as_numbers(bolt, edited):
    line = "        self.rows_, self.labels_ ="
    method = edited(line, "        self.details['k'] = np.int64(3)\n" + line)
    assert bolt("run", "-m", method, "-e", "tfidf", "--json").records[0]["details"] == {"k": 3}
