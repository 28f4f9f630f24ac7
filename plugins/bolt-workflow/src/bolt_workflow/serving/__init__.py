"""A fitted classifier behind HTTP."""
