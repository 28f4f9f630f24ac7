"""Turns texts as they arrive into the words that their writers meant."""
