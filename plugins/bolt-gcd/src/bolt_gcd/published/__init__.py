"""The benchmark's discovery methods that need no LLM, and the parts that all seven share."""
