"""One training loop for every trained method, and the parts that such methods share."""
