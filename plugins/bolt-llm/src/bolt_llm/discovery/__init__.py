"""Category discovery with an LLM in the loop, and names for clusters."""
