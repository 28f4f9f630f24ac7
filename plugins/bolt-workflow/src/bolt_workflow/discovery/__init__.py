"""`discover`: the new classes in unlabelled text."""
