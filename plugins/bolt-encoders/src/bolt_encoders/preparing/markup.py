"""The text of HTML, told apart from plain text that talks about tags."""

import html
import re

_BLOCKS = "div|p|table|tr|td|th|h[1-6]|ul|ol|li|blockquote|center|pre|section|article|footer"
_INLINE = "a|b|i|u|em|strong|span|font"
# A subject may come first. A tag after a space is being talked about, as in "centre a <div>".
_DOCUMENT = re.compile(
    r"[^<\n]*+(?:(?:\n\s*+|(?<![ `'\"(]))"
    rf"<(?:(?:!doctype html|\?xml|html|meta)[^<>]*+>\s*+<|(head|body|style|{_BLOCKS})\b.*</\1>"
    r"(?-i:(?! [a-z])))"
    r"|\s*+<(?:!doctype html|html)\b.*</html>)",
    re.IGNORECASE | re.DOTALL,
)
_FORMATTED = re.compile(rf"<({_INLINE})(?:\s[^<>]*+)?>([^<]++)</\1>", re.IGNORECASE)
_LINE_BREAK = re.compile(r"(?<=\S)<br ?/?>|<br ?/?>(?=[\w<\n])", re.IGNORECASE)
_ESCAPE = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{2,6}|#x[\da-f]{2,5});|(?<=\S)&\w{2,6};")
_BLOCK_EDGE = re.compile(rf"(?=</?(?:br|hr|{_BLOCKS})\b)", re.IGNORECASE)
# The parser's time grows with the square of a tag's attributes.
_LONG_TAG = re.compile(r"(<\w++)\s[^<>]{1000,}+")
_DEEPEST_FORMATTING = 3


def without_markup(text: str) -> str:
    """What a reader would see. In plain text, only formatting and escapes count as markup."""
    if "<" in text:
        if _DOCUMENT.match(text.lstrip()):
            return _rendered(text) or text
        if "`" in text:  # Markdown's mark of code, in which tags are the subject.
            return text
        text = _LINE_BREAK.sub("\n", text)
        for _ in range(_DEEPEST_FORMATTING):
            text = _FORMATTED.sub(r"\2", text)
    return _ESCAPE.sub(lambda found: html.unescape(found[0]), text) if "&" in text else text


def _rendered(document: str) -> str:
    from lxml import etree

    subject, bracket, rest = document.partition("<")
    source = _BLOCK_EDGE.sub("\n", " ".join(_LONG_TAG.sub(r"\1", bracket + rest).split()))
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
    # The parser would drop a footer that was added after the end of the document.
    source = re.sub("(?i)</(?:body|html)>", "\n", source)
    root = etree.fromstring(f"<html>{source}".encode(errors="replace"), parser)
    etree.strip_elements(root, "title", "style", "script", "xml", with_tail=False)
    lines = f"{subject}\n{root.xpath('string()')}".splitlines()
    return "\n".join(" ".join(words) for line in lines if (words := line.split()))
