"""Transformer encoders: finding a model, and running it fast."""
