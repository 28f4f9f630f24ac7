"""Wrote `gcd-fast` and its answers. Run it here, after `make.py`, with the code of commit 62dcc20.

`gcd-fast` holds only what `Method.save` writes, so it has no manifest.
"""

import json
from pathlib import Path

from bolt_core import create_method, load_dataset
from bolt_core.building import method_spec
from bolt_core.protocol import Protocol, make_split

spec = method_spec("gcd-fast")
split = make_split(load_dataset("demo"), Protocol(kcr=0.5, lar=0.5), spec.access)
method = create_method(spec, "./encoder", {"most-rows": 100, "encoder.precision": "fp32"})
method.fit(split.training)
Path("gcd-fast").mkdir(exist_ok=True)
method.save(Path("gcd-fast"))

texts = split.texts[::4]
answer = method.predict(texts)
affinities = method.affinities(method.features(texts)).max(axis=1)
recorded = {
    "texts": texts,
    "cluster": answer.cluster.tolist(),
    "known": answer.known.tolist(),
    "affinity": [round(each, 4) for each in affinities.tolist()],
}
Path("gcd-fast.json").write_text(json.dumps(recorded) + "\n")
