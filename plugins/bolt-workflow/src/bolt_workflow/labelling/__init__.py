"""`bolt label`: asks a person about the texts that would teach a model most."""
