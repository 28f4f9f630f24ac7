"""Detectors from pytorch-ood, given logits and features that are already computed."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from pytorch_ood import detector as library
from torch import Tensor, nn

from bolt_core import Labelled, TrainingSet
from bolt_core.arrays import Floats
from bolt_encoders.neighbours import row_blocks
from bolt_llm.openset import options
from bolt_llm.openset.detector import Detector, Reference, S, Score, UnfittedDetector

Predict = Callable[[Tensor], Tensor]

_FOLDS = 5


def _on_logits(predict: Predict) -> Score:
    # In float32, confident rows would all tie.
    return lambda outputs: predict(torch.tensor(outputs.logits).double()).detach().numpy()


class _DevFitted(Detector[options.DetectorSettings]):
    def reference_rows(self, data: TrainingSet) -> Labelled:
        missing = ~np.isin(data.train.labels, data.dev.labels)
        return data.dev + data.train.take(np.flatnonzero(missing))


class TempScale(_DevFitted):
    def fit_score(self, reference: Reference) -> Score:
        scaling = library.TemperatureScaling(None)
        scaling.fit_logits(torch.tensor(reference.logits), torch.tensor(reference.labels))
        return _on_logits(scaling.predict_logits)


class KlMatching(_DevFitted):
    def fit_score(self, reference: Reference) -> Score:
        matching = library.KLMatching(None).fit_logits(torch.tensor(reference.logits).double())
        return _on_logits(matching.predict_logits)

    def dev_scores(self, data: TrainingSet) -> Floats:
        """Cross-validated: in a small dev set, a row would otherwise be its own template."""
        folds = np.arange(len(data.dev)) % _FOLDS
        scores = np.empty(len(folds))
        for fold in np.unique(folds):
            rest = replace(data, dev=data.dev.take(np.flatnonzero(folds != fold)))
            score = self.fit_score(self.reference(self.reference_rows(rest)))
            held_out = data.dev.take(np.flatnonzero(folds == fold))
            scores[folds == fold] = score(self.outputs(held_out.texts))
        return scores


class Gen(UnfittedDetector[options.GenSettings]):
    def fit_score(self, reference: Reference) -> Score:
        return _on_logits(library.GEN(None, self.settings.gamma).predict_logits)


class _FeatureDetector(Detector[S]):
    @abstractmethod
    def fit_features(self, features: Tensor, labels: Tensor, head: nn.Linear) -> Predict: ...

    def fit_score(self, reference: Reference) -> Score:
        weights = self.classifier_.head
        head = nn.utils.skip_init(nn.Linear, *weights.T.shape).requires_grad_(False)
        head.load_state_dict({"weight": torch.tensor(weights), "bias": torch.zeros(len(weights))})
        predict = self.fit_features(
            torch.tensor(reference.features), torch.tensor(reference.labels), head
        )

        def score(features: Floats) -> Floats:
            scores = np.empty(len(features))
            # Some detectors hold a value for each text, class and feature.
            for block in row_blocks(len(features), weights.size):
                scores[block] = predict(torch.tensor(features[block])).numpy()
            return scores

        return lambda outputs: score(outputs.features)


class _SubspaceDetector(_FeatureDetector[options.SubspaceSettings]):
    def dimensions(self, rows: int, width: int) -> int:
        """Fewer than the rows span, or the rest of the space would hold only rounding error."""
        span = min(rows, width)
        return max(1, min(self.settings.dimensions or span // 2, span - 1))


class RelativeMahalanobis(_SubspaceDetector):
    def fit_features(self, features: Tensor, labels: Tensor, head: nn.Linear) -> Predict:
        count = self.dimensions(len(features) - head.out_features, features.shape[1])
        centre = features.mean(dim=0)
        axes = torch.linalg.svd(features - centre, full_matrices=False).Vh[:count].T
        relative = library.RMD(None).fit_features((features - centre) @ axes, labels)
        return lambda rows: relative.predict_features((rows - centre) @ axes)


class Vim(_SubspaceDetector):
    def fit_features(self, features: Tensor, labels: Tensor, head: nn.Linear) -> Predict:
        vim = library.ViM(None, self.dimensions(*features.shape), head.weight, head.bias)
        predict: Predict = vim.fit_features(features, labels).predict_features
        return predict


class ReAct(_FeatureDetector[options.ReActSettings]):
    def fit_features(self, features: Tensor, labels: Tensor, head: nn.Linear) -> Predict:
        react = library.ReAct(None, head, percentile=self.settings.quantile)
        predict: Predict = react.fit_feature_maps(features, labels).predict_feature_maps
        return predict


class Dice(_FeatureDetector[options.DiceSettings]):
    def fit_features(self, features: Tensor, labels: Tensor, head: nn.Linear) -> Predict:
        dice = library.DICE(None, head.weight, head.bias, self.settings.sparsity)
        predict: Predict = dice.fit_features(features, labels).predict_features
        return predict


class Fdbd(_FeatureDetector[options.DetectorSettings]):
    def fit_features(self, features: Tensor, labels: Tensor, head: nn.Linear) -> Predict:
        predict: Predict = library.fDBD(None, head).fit_features(features).predict_features
        return predict


class Nci(_FeatureDetector[options.DetectorSettings]):
    def fit_features(self, features: Tensor, labels: Tensor, head: nn.Linear) -> Predict:
        predict: Predict = library.NCI(None, head).fit_features(features).predict_features
        return predict
