import pytest

from bolt_core import BoltError
from bolt_datasets import open_table

TICKETS = {
    "body": ["It broke", "Where is it?", None],
    "Subject": [" Lamp ", "", "Hello"],
    "reply": ["Sorry", "Soon", "Hi"],
    "label": ["a", "b", "a"],
}


def read(source=TICKETS, **options):
    table = open_table(source, **options)
    return table.text_columns, table.read().texts


def test_a_title_goes_before_its_body():
    assert read() == (["Subject", "body"], ["Lamp\nIt broke", "Where is it?", "Hello"])


@pytest.mark.parametrize(
    "options",
    [
        {"text_column": "body"},
        {"titles": False},
        {"label_column": "subject"},
        {"label_column": "subject", "labels": "required"},
    ],
)
def test_the_body_alone(options):
    assert read(**options) == (["body"], ["It broke", "Where is it?", ""])


def test_a_title_that_is_no_text_is_left_out():
    assert read([{"text": "hi", "subject": ["a", "b"]}]) == (["text"], ["hi"])


def test_named_columns_are_joined_in_the_order_given():
    joined = ["Sorry\nIt broke", "Soon\nWhere is it?", "Hi"]
    assert read(text_column=["Reply", "body", "reply"]) == (["reply", "body"], joined)


def test_each_named_column_is_checked():
    with pytest.raises(BoltError, match="Did you mean 'reply'"):
        read(text_column=["body", "repyl"])
    with pytest.raises(BoltError, match="both the text column and the label column"):
        read(text_column=["body", "label"], label_column="label", labels="required")
