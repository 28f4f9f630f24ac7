"""BOLT methods that use a large language model."""
