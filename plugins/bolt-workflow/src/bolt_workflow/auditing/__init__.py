"""`bolt audit` finds what in a dataset would mislead a model or its score.

A finding is either a **problem**, which needs fixing, or a **note**, which is worth a look but is
normal in real data. Two texts count as copies if they differ only in case, spaces and common
punctuation. Rows with the unknown label are not treated as a class.

- `label-in-text` finds texts that give away their label, in a fixed form such as
  `Category: billing` or as a code such as `card_lost`. It is a problem in over 10% of the rows, or
  in 80% of a class. Plain mentions are noted only if most texts have one.
- `overlap` finds dev or test rows with a copy in an earlier part. It is a problem from 2% of the
  part.
- `duplicate` finds copies within a part. It is a problem from 5% of the rows.
- `near-duplicate` and `near-overlap` are notes. They find texts, within a part or across parts,
  that share about three quarters of their character n-grams, apart from numbers.
- `conflicting-labels` finds copies with different labels. It is a problem from 0.1% of the rows.
- `wrong-label` is a note. It finds rows that a model which has not learned them puts firmly in
  another class. Tiny classes are not judged, nor any beyond the 1,000 largest. The fewer labels
  that model agrees with overall, the less its doubts mean.
- `look-alike-labels` is a problem. It finds labels that differ only in case, spacing, underscores
  or a final full stop.
- `tiny-class` finds classes with fewer than five distinct training texts. It is a problem if one
  has fewer than three.
- `truncated` finds texts that end in a mark such as `[truncated]`. It is a problem if many
  unfinished texts have exactly the same length.
- `single-class` and `empty-text` are problems. They find a dataset with only one class, and rows
  without a text.
- `unlabelled` is a note. It finds rows without a label, where other rows have one.

`-o` writes every case, with the columns `check`, `severity`, `part`, `row`, `text` (its first 300
characters), `label` and `detail`. `--json` prints an `overview` line, and then a line for each
finding with its `check`, `count`, `severity`, `summary`, `advice` and `cases`.
"""

from bolt_workflow.auditing.checks import audit
from bolt_workflow.auditing.findings import Audit, Case, Finding

__all__ = ["Audit", "Case", "Finding", "audit"]
