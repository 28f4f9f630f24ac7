from .folds import FoldedDataset as FoldedDataset
