"""This package runs BOLT on your own data, with a function for each command.

Wherever a function takes a table, it accepts a file's path, "-" for standard input, a list of
texts, a list of dicts, a dict of lists or a data frame. Many of the functions share these options.

Args:
    text_column: The column that holds the text, or a list of columns to join. By default, it is
        found by a name such as `text`. A model first looks for the columns that it was fitted on.
    label_column: The column that holds the label. By default, it is found by a name such as
        `label`.
    unknown_label: The label that marks a text of none of your classes. The default is "none of
        these".
    encoder: The `Encoder` that turns texts into vectors, or its name. By default, one is chosen
        that suits the texts' language.
    settings: The method's settings by name. Those that start with `encoder.` go to its encoder.
    seed: The seed of every random choice.

The examples in this reference run in a folder where `python examples/demo_files.py` has written
`labelled.csv`, `inbox.csv` and `test.csv`, and where the lines below have been run. They use the
encoder `tfidf`, which needs no download. The default encoder is more accurate.

Example:
    >>> from bolt_core import bench
    >>> from bolt_workflow import discover, fit
    >>> model = fit("labelled.csv", encoder="tfidf", out="model")
    >>> found = discover("inbox.csv", labeled="labelled.csv", classes=12, encoder="tfidf")
    >>> found.save("found")
    >>> records = bench(method="ostc-fast", encoder="tfidf", fold=[0, 1], out="runs")
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
