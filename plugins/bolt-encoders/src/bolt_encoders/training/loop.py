"""The training loop."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from math import ceil, isfinite
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from bolt_core.digest import content_key
from bolt_core.progress import progress
from bolt_encoders.training.checkpoint import Checkpoints
from bolt_encoders.training.failures import diverged
from bolt_encoders.training.plan import Plan
from bolt_encoders.training.tensors import assign, learned_state

logger = logging.getLogger("bolt")

B = TypeVar("B")

# Reading the loss makes the host wait for a GPU, so it is not read at every update.
_UPDATES_BETWEEN_CHECKS = 50


@dataclass(frozen=True, kw_only=True)
class Stage(Generic[B]):
    """What one stage of training does.

    Args:
        name: What the stage is called in a result's details.
        model: The network, whose unfrozen parameters are trained.
        plan: The `Plan` by which it is optimised.
        batches: A function of a NumPy generator that lists one epoch's batches, always as many. A
            batch is whatever `loss` takes, such as row numbers or pairs of them.
        loss: A function that returns a batch's loss. It must draw any random numbers from torch.
        dev_score: A function that runs after each epoch. The weights with the highest score are
            kept.
        before_epoch: A function of the epoch's number, for work such as refreshing pseudo-labels.
            It and `dev_score` run in evaluation mode, without gradients.
        after_update: A function for work such as updating a momentum copy of the model.
        memory: A module for the tensors that these functions change outside `model`. It is saved
            whole in each checkpoint.
        rate_share: A function of the finished epochs' mean losses, which scales the next epoch's
            learning rates.
    """

    name: str
    model: nn.Module
    plan: Plan
    batches: Callable[[np.random.Generator], Sequence[B]]
    loss: Callable[[B], Tensor]
    dev_score: Callable[[], float] | None = None
    before_epoch: Callable[[int], object] | None = None
    after_update: Callable[[], object] | None = None
    memory: nn.Module | None = None
    rate_share: Callable[[Sequence[float]], float] | None = None


@dataclass
class Position:
    """`epochs` counts those finished, and `updates` those made in the next.

    `losses` has each finished epoch's mean, and `loss_sum` is the next one's total so far.
    """

    epochs: int = 0
    updates: int = 0
    kept_epoch: int = 0
    best_score: float | None = None
    waited: int = 0
    is_done: bool = False
    loss_sum: float = 0.0
    losses: list[float] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)


class Loop(Generic[B]):
    """One run of a stage. Stopped at any update and resumed, it reaches the same weights."""

    def __init__(
        self, stage: Stage[B], seed: int, device: str, scales_loss: bool, checkpoints: Checkpoints
    ) -> None:
        self._stage, self._plan = stage, stage.plan
        self._seed = seed
        self._device = device
        self._checkpoints = checkpoints
        self._file = content_key(stage.name, stage.plan)
        self._model = stage.model.to(device)
        self._memory = (nn.Module() if stage.memory is None else stage.memory).to(device)
        self._optimiser = stage.plan.optimiser(self._model)
        self._trained = [p for group in self._optimiser.param_groups for p in group["params"]]
        self._scaler = torch.amp.GradScaler("cuda", enabled=scales_loss)
        self._loss_sum = torch.zeros((), device=device)
        self._best: dict[str, Tensor] = {}
        self._at = Position()

    def run(self) -> Position:
        self._resume()
        if not self._at.is_done:
            with progress(f"Training the {self._stage.name}", self._plan.epochs) as advance:
                advance(self._at.epochs)
                while self._at.epochs < self._plan.epochs and not self._is_out_of_patience():
                    self._run_epoch(advance)
            self._finish()
        self._model.eval()
        # Whatever follows draws the same numbers, whether this stage ran or was restored.
        self._reseed(-1)
        return self._at

    def _run_epoch(self, advance: Callable[[float], None]) -> None:
        at, size = self._at, self._plan.accumulate
        if at.updates == 0:
            self._reseed(at.epochs)
            if self._stage.before_epoch:
                with torch.no_grad():
                    self._model.eval()
                    self._stage.before_epoch(at.epochs)
        batches = self._stage.batches(np.random.default_rng(self._seed_of(at.epochs)))
        updates = ceil(len(batches) / size)
        total = updates * self._plan.epochs
        advance(at.updates / max(updates, 1))
        self._model.train()
        share = self._stage.rate_share(at.losses) if self._stage.rate_share else 1.0
        while at.updates < updates:
            rate = share * self._plan.rate(at.epochs * updates + at.updates, total)
            self._update(batches[at.updates * size : (at.updates + 1) * size], rate)
            at.updates += 1
            advance(1 / updates)
            if at.updates % _UPDATES_BETWEEN_CHECKS == 0:
                self._check_loss()
            if self._checkpoints.is_due:
                self._save()
        self._check_loss()
        at.losses.append(at.loss_sum / max(updates, 1))
        at.epochs, at.updates, at.loss_sum = at.epochs + 1, 0, 0.0
        self._judge_epoch(is_warming_up=at.epochs * updates <= self._plan.warm_up_updates(total))

    def _update(self, batches: Sequence[B], rate: float) -> None:
        for batch in batches:
            loss = self._stage.loss(batch) / len(batches)
            self._scaler.scale(loss).backward()
            self._loss_sum += loss.detach()
        if self._plan.clip_norm is not None:
            self._scaler.unscale_(self._optimiser)
            nn.utils.clip_grad_norm_(self._trained, self._plan.clip_norm)
        for group in self._optimiser.param_groups:
            group["lr"] = rate
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        if self._stage.after_update:
            with torch.no_grad():
                self._stage.after_update()

    def _judge_epoch(self, is_warming_up: bool) -> None:
        at = self._at
        if self._stage.dev_score is None:
            at.kept_epoch = at.epochs
            return
        with torch.no_grad():
            self._model.eval()
            score = float(self._stage.dev_score())
        if not isfinite(score):
            raise diverged()
        at.scores.append(score)
        best = at.best_score
        if best is None or score > best or (score == best and self._plan.later_ties):
            at.best_score, at.kept_epoch, at.waited = score, at.epochs, 0
            self._best = {name: t.clone() for name, t in learned_state(self._model).items()}
        elif not is_warming_up:
            at.waited += 1

    def _is_out_of_patience(self) -> bool:
        return self._plan.patience is not None and self._at.waited >= self._plan.patience

    def _finish(self) -> None:
        assign(self._model, self._best)
        if not torch.stack([p.detach().isfinite().all() for p in self._trained]).all():
            raise diverged()
        self._at.is_done = True
        self._best = {}
        self._optimiser.state.clear()
        if self._checkpoints.holds(self._file) or self._checkpoints.is_due:
            self._save()

    def _check_loss(self) -> None:
        self._at.loss_sum += self._loss_sum.item()
        if not isfinite(self._at.loss_sum):
            raise diverged()
        self._loss_sum.zero_()

    def _seed_of(self, epoch: int) -> int:
        return int(content_key(self._seed, self._stage.name, epoch)[:15], 16)

    def _reseed(self, epoch: int) -> None:
        torch.manual_seed(self._seed_of(epoch))

    def _generators(self) -> dict[str, Any]:
        """The modules of torch that hold the random state of the host and of the device."""
        return {self._device: getattr(torch, self._device), "cpu": torch}

    def _save(self) -> None:
        self._check_loss()
        moments = self._optimiser.state_dict()["state"]
        self._checkpoints.save(
            self._file,
            {"position": asdict(self._at), "scaler": self._scaler.state_dict()},
            {
                "model": learned_state(self._model),
                "best": self._best,
                "memory": self._memory.state_dict(),
                "random": {name: of.get_rng_state() for name, of in self._generators().items()},
                **{str(index): state for index, state in moments.items()},
            },
        )

    def _resume(self) -> None:
        if (saved := self._checkpoints.load(self._file)) is None:
            return
        facts, groups = saved
        self._at = Position(**facts["position"])
        self._scaler.load_state_dict(facts["scaler"])
        assign(self._model, groups["model"])
        assign(self._memory, groups.get("memory", {}))
        self._best = dict(groups.get("best", {}))
        moments = {int(name): dict(state) for name, state in groups.items() if name.isdigit()}
        self._optimiser.load_state_dict({**self._optimiser.state_dict(), "state": moments})
        for name, generator in self._generators().items():
            generator.set_rng_state(groups["random"][name])
        logger.info("Resuming the %s after %d epochs.", self._stage.name, self._at.epochs)
