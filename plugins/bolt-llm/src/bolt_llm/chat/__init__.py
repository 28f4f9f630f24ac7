"""One chat client, for any OpenAI-compatible endpoint or a local transformers model."""
