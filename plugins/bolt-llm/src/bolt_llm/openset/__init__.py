"""A language model fine-tuned with LoRA, and the detectors that share it.

The `llm-` methods fine-tune a language model as a classifier with low-rank adapters (LoRA), and
differ only in how they reject. That classifier is cached with its vectors, so a further method on
the same split does not load the model. A model whose weights cannot fit in memory is refused before
they are downloaded. Weights in 4 bits need CUDA and `pip install bitsandbytes`.
"""
