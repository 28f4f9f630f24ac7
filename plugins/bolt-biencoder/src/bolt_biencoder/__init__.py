"""BED (Owen, Ahmed and Kumar): a bi-encoder, its eight detectors, and ten baselines."""
