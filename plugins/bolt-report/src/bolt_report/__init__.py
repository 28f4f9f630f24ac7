"""This package turns benchmark results into leaderboards, beside the papers' figures.

Each task, split and sampling has its own tables, and so has out-of-scope detection, which is OSTC
with every class known. A row is a method with one encoder, one choice of settings and one access.
`--table` chooses among these:

- `leaderboard` has means with intervals, ranked by the first `--metric`. By default, that is `f1`
  for OSTC, `acc` for GCD, and `auroc` for out-of-scope detection.
- `datasets` and `ratios` give that metric for each dataset, and for each KCR and LAR.
  `datasets-kcr` gives it for each KCR of each dataset, and is shown only on request.
- `classes` compares the estimated number of classes with the true one.
- `paired` subtracts each other method from `--baseline`, on the cells that both have.
- `best-published` sets the baseline beside the best published method on each dataset.
- `same-method` sets your runs of a published method beside its paper's figures.
- `gaps` lists the cells that failed or are missing, and each error.

A method is ranked only if it has every dataset, KCR, LAR and fold that any of your methods has. The
others are listed apart, and a mean over only some cells is marked †. To rank them, narrow the
report to what they share. Of two results of one cell, a finished one counts, and then the one that
was read later.

`seconds` is the time of runs that took nothing from the cache, and `seconds-cached` that of the
others. Results that do not say are in `seconds-unmarked`, or in `seconds` if no result says.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
