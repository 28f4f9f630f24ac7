"""The commands, each a thin shell over the function of the same name."""
