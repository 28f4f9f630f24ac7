"""The benchmark's discovery methods that need no LLM, and the parts that all seven share.

These methods fine-tune a transformer, and need labelled rows of two classes or more. Without a
class count, they estimate it once, from the pre-trained features.

They start with pre-training, which adds cross-entropy on the labelled rows to a
masked-language-model loss on all rows. `deepaligned` uses the labels alone, and so does any encoder
without a language-model head, such as `minilm`. The result is cached, and `pretrained-kmeans`,
`geoid`, `loop` and `alup` share it.

Pre-training runs for at most `epochs`, and each later stage for at most `discovery-epochs`. The
best epoch on dev is restored. With fewer than 20 dev rows, or for a clustering score fewer than two
for each class, every epoch runs and the last is kept.

A new text goes to the nearest centre of k-means on the training rows, or for `sdc`, to its
classifier's choice. `--transductive` runs k-means on the test texts instead. No step holds a matrix
of all pairs, but the exact search for neighbours takes time that grows with the square of the rows.

To write another, subclass `bolt_gcd.published.method.TwoStageMethod`, and define
`learn(run, projection)`. `run` holds the pre-trained network, the tokenised rows and the trainer.
`dpn.py` is a short example.
"""
