"""`bolt bench`: a grid of runs, the workers that do them and the folder that keeps them."""
