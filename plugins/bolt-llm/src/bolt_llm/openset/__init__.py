"""A language model fine-tuned with LoRA, and the detectors that share it."""
