"""Scores of how unknown a text is, from its logits or its features. Higher is more unknown."""
