"""Category discovery methods and metrics for BOLT."""
