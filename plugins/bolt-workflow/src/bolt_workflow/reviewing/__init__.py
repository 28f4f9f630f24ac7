"""Judging a discovery: the decisions, the page, and its server."""
