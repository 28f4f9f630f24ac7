"""From reviewed clusters to the next classifier."""
