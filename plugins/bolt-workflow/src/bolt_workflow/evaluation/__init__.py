"""How a saved classifier does on labelled rows."""
