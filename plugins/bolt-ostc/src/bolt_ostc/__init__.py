"""Open-set text classification methods and metrics for BOLT."""
