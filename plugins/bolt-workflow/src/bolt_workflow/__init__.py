"""BOLT on your own data: audit, fit, predict and discover."""
