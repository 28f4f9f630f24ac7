"""What counts as taken from the cache."""

import numpy as np

from bolt_core.caching import cached_stage, working_folder
from bolt_core.reuse import watch_reuse
from bolt_encoders.embedding_cache import EmbeddingCache


def test_only_what_an_earlier_run_made_is_reused(empty_cache):
    def kinds_of_a_run():
        embeddings = EmbeddingCache("model")
        with watch_reuse() as reuse:
            for _ in range(2):
                working_folder("checkpoints", "key")
                for kind in ("classifiers", "onnx"):
                    cached_stage(kind, "key", lambda folder: None)
                if not embeddings.get(["text"]):
                    embeddings.put(["text"], np.ones((1, 2), dtype=np.float32))
        return reuse.kinds

    assert kinds_of_a_run() == set()
    assert kinds_of_a_run() == {"classifiers", "embeddings"}
