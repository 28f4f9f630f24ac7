"""The baselines of BED that do more than score the vectors of a frozen encoder."""
