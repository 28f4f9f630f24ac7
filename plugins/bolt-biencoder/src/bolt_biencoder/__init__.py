"""BED (Owen, Ahmed and Kumar): a bi-encoder, its eight detectors, and ten baselines.

BED detects out-of-scope texts. On its datasets `clinc150`, `rostd` and `snips`, every class is
known and labelled by default, and the unknown rows are the dataset's own. The methods also run on
other datasets and with `bolt fit`. BED's F1 is `n-f1` here.

The `biencoder-` methods fine-tune a transformer on pairs of training texts, towards a cosine of 1
within a class and 0 across classes. A new text gets the class of its nearest training text. Runs
with the same rows, encoder, training settings and seed share one bi-encoder through the cache. The
`bed-` methods are the paper's baselines.

The paper makes three choices that are off by default here, because they need more access:

- `threshold=best-mcc` takes the threshold with the highest Matthews correlation on dev, and needs
  `unknown-dev` access. Every published F1 and MCC that has a threshold uses it.
- `unknown-rows=train`, the paper's `oodtrain`, makes the out-of-scope training rows one more class,
  and needs `unknown-train` access. `rostd` has none, so there `unknown-rows=dev` trains on half of
  dev's out-of-scope texts, and keeps the other half for the threshold.
- `best-checkpoint=true`, the paper's `bestckpt`, keeps the epoch with the lowest dev loss. It needs
  `unknown-dev` access if out-of-scope rows are trained on.

The paper's encoders are `mpnet`, `bert` and the Universal Sentence Encoder. `-e use` is only a
stand-in for the last, so its results are not those of the paper's model. `bed-likelihood-ratio`
learns its language from the training texts alone, so it is no better than chance on a dataset as
small as `demo`.
"""
