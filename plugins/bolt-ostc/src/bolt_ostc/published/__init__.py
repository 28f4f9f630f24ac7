"""The seven encoder methods that the BOLT paper compares."""
