"""The tables of the results section, with a module for each page."""

from result_tables import benchmark, headline, published, real_data, speed
from result_tables.layout import BLOCKS

__all__ = ["BLOCKS", "benchmark", "headline", "published", "real_data", "speed"]
