import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

from bolt_core import BoltError, create_encoder
from bolt_encoders.training.loop import Stage
from bolt_encoders.training.options import TrainingSettings
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.sampling import shuffled
from bolt_encoders.training.trainer import training

pytestmark = pytest.mark.usefixtures("empty_cache")

INPUTS = torch.linspace(-1, 1, 48).reshape(16, 3).sin()
TARGETS = INPUTS.sum(dim=1, keepdim=True)


def regress(plan, batch_size=4, seed=0, dev_rows=None, build=lambda: nn.Linear(3, 1), **parts):
    """`parts` are the stage's functions, each with the model as its first argument."""
    with training(create_encoder("tfidf"), seed, "regression") as trainer:
        model = build()
        parts.setdefault("loss", lambda m, rows: (m(INPUTS[rows]) - TARGETS[rows]).square().mean())
        bound = {name: (lambda *a, f=f: f(model, *a)) for name, f in parts.items()}
        batches = shuffled(len(INPUTS), batch_size)
        trainer.train(Stage(name="fit", model=model, plan=plan, batches=batches, **bound), dev_rows)
    return nn.utils.parameters_to_vector(model.parameters()).detach(), trainer.report["fit"]


def scripted(scores, seen):
    def dev_score(model):
        seen.append(nn.utils.parameters_to_vector(model.parameters()).clone())
        return scores[len(seen) - 1]

    return dev_score


def test_it_learns_a_linear_map():
    weights, _ = regress(Plan(epochs=150, learning_rate=0.1, warm_up=0.1))
    assert (INPUTS @ weights[:3] + weights[3] - TARGETS[:, 0]).abs().max() < 0.02


@pytest.mark.parametrize(("later_ties", "epochs", "kept"), [(False, 4, 2), (True, 6, 4)])
def test_early_stopping_restores_the_best_epoch(later_ties, epochs, kept):
    seen = []
    plan = Plan(epochs=9, learning_rate=0.1, patience=2, later_ties=later_ties)
    weights, report = regress(plan, dev_score=scripted([1, 5, 3, 5, 2, 2, 9], seen))
    assert report.pop("dev-scores") == [1, 5, 3, 5, 2, 2, 9][:epochs]
    assert len(report.pop("losses")) == epochs
    assert report == {"epochs": epochs, "kept-epoch": kept, "dev-score": 5}
    assert torch.equal(weights, seen[kept - 1])


def test_patience_waits_for_the_warm_up():
    plan = Plan(epochs=10, learning_rate=0.1, patience=1, warm_up=0.5)
    assert regress(plan, dev_score=lambda model: 0)[1]["epochs"] == 6


def test_a_tiny_dev_set_chooses_nothing():
    plan = Plan(epochs=5, learning_rate=0.1, patience=1)
    _, report = regress(plan, dev_rows=19, dev_score=lambda model: 1 / 0)
    losses = report.pop("losses")
    assert losses[-1] < losses[0]
    assert report == {"epochs": 5, "kept-epoch": 5, "dev-score": None, "dev-scores": []}


def test_accumulated_batches_equal_one_large_batch():
    plan = {"epochs": 3, "learning_rate": 0.1, "warm_up": 0.2, "clip_norm": 0.5}
    large, _ = regress(Plan(**plan), batch_size=8)
    assert torch.allclose(large, regress(Plan(**plan, accumulate=2))[0], atol=1e-6)


def test_the_seed_decides_and_the_callers_generator_is_left_alone():
    before = torch.get_rng_state()
    first, again, other = (regress(Plan(epochs=2, learning_rate=0.1), seed=s)[0] for s in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(before, torch.get_rng_state())


def test_the_rate_rises_then_falls():
    plan = Plan(epochs=1, learning_rate=1, warm_up=0.25)
    assert [plan.rate(update, 6) for update in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert plan.rate(0, 1) == 1


def test_without_bias_correction_the_first_update_is_the_root_of_ten_times_as_large():
    # Uncorrected moments after one gradient g are 0.1 g and 0.001 g^2.
    assert Plan(epochs=1, learning_rate=1, bias_correction=False).rate(0, 9) == pytest.approx(
        10**0.5
    )


def test_the_epochs_setting_caps_a_stage_with_its_own_count():
    assert Plan.of(TrainingSettings(epochs=3), epochs=100).epochs == 3
    assert Plan.of(TrainingSettings(epochs=30), epochs=10).epochs == 10


def test_hooks_run_when_they_should():
    calls = []
    regress(
        Plan(epochs=2, learning_rate=0.1),
        batch_size=8,
        before_epoch=lambda model, epoch: calls.append((epoch, model.training)),
        after_update=lambda model: calls.append("update"),
    )
    assert calls == [(0, False), "update", "update", (1, False), "update", "update"]


@pytest.mark.parametrize(
    "loss",
    [
        lambda model, rows: model(INPUTS).sum() * np.nan,
        # Finite itself, but its gradient is not.
        lambda model, rows: (model.weight * 0).sum().sqrt(),
    ],
)
def test_nan_is_an_error(loss):
    with pytest.raises(BoltError, match=r"diverged.*learning-rate"):
        regress(Plan(epochs=1, learning_rate=0.1), batch_size=16, loss=loss)


def test_running_out_of_memory_is_an_error():
    with pytest.raises(BoltError, match=r"out of memory.*batch-size"):
        regress(Plan(epochs=1, learning_rate=0.1), loss=lambda model, rows: torch.empty(2**58))


def two_stages(stop=lambda update: None):
    """Uses dropout, a dev score, a hook and outside memory. Returns weights and updates made."""
    updates = []
    with training(create_encoder("tfidf"), 0, "two stages") as trainer:
        model = nn.Sequential(nn.Linear(3, 8), nn.Dropout(0.3), nn.Linear(8, 1))
        memory = nn.Module()
        memory.shift = nn.Buffer(torch.zeros(()))

        def loss(rows):
            updates.append(rows)
            stop(len(updates))
            return (model(INPUTS[rows]) + memory.shift - TARGETS[rows]).square().mean()

        for name in ("first", "second"):
            stage = Stage(
                name=name,
                model=model,
                plan=Plan(epochs=3, learning_rate=0.1, warm_up=0.2, weight_decay=0.1),
                batches=shuffled(len(INPUTS), 4),
                loss=loss,
                dev_score=lambda: -model(INPUTS).abs().mean().item(),
                before_epoch=lambda epoch: memory.shift.add_(torch.rand(())),
                memory=memory,
            )
            trainer.train(stage)
    return nn.utils.parameters_to_vector(model.parameters()), len(updates)


@pytest.mark.parametrize("stopped_at", [2, 5, 11, 13, 24])
def test_an_interrupted_fit_reaches_the_same_weights(stopped_at, monkeypatch, empty_cache):
    def stop(update):
        if update == stopped_at:
            raise KeyboardInterrupt

    expected, total = two_stages()
    monkeypatch.setenv("BOLT_CHECKPOINT_SECONDS", "0")
    with pytest.raises(KeyboardInterrupt):
        two_stages(stop)
    weights, updates = two_stages()
    assert updates == total - stopped_at + 1
    assert torch.equal(weights, expected)
    assert not list(empty_cache.glob("checkpoints/[!.]*"))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_process_resumes():
    killed = subprocess.run(
        [sys.executable, __file__], env={**os.environ, "BOLT_CHECKPOINT_SECONDS": "0"}
    )
    assert killed.returncode == -signal.SIGKILL
    weights, updates = two_stages()
    expected, total = two_stages()
    assert (updates, total) == (6, 24)
    assert torch.equal(weights, expected)


def test_a_damaged_checkpoint_is_ignored(monkeypatch, empty_cache):
    monkeypatch.setenv("BOLT_CHECKPOINT_SECONDS", "0")
    with pytest.raises(ZeroDivisionError):
        two_stages(lambda update: 1 / (update - 3))
    (checkpoint,) = empty_cache.glob("checkpoints/*/[!.]*")
    checkpoint.write_bytes(checkpoint.read_bytes()[:100])
    assert two_stages()[1] == 24


if __name__ == "__main__":
    two_stages(lambda update: update == 19 and os.kill(os.getpid(), signal.SIGKILL))
