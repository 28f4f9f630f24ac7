"""Public datasets for BOLT, and reading and writing users' files."""
