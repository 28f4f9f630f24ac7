"""Drops the earlier messages that a mail quotes."""

import re
from functools import cache

# Those of the library's languages in which it takes no single field for a header.
_LANGUAGES = ("en", "de", "fr", "es", "it", "nl", "sv", "da", "cs")
# What it lacks or misses: Spanish, Portuguese, Dutch and Russian.
_OTHER_HEADERS = (
    r"^(?:(?:El|Em|Op) .* (?:escribió|escreveu|geschreven|schreef .*)|.* написал\(а\)):$"
    r"|^От кого:.*(?:\n\w+:.*)+"
)
_FROM = "From|Von|De|Da|Van|Fra|Från|Od|От кого"
# Parsing costs as much as encoding, so it is for texts with a line that could open a quotation.
_OPENING = re.compile(
    rf"^(?:>|\*?(?:{_FROM}) ?:)|(?:wrote|écrit |escribió|escreveu"
    r"|geschreven|\(а\)|>):\s*?$|^(?:Am|Den|Op) .*:\s*?$",
    re.MULTILINE,
)
_FORWARDED = re.compile(
    r"forwarded|weitergeleitet|transféré|réexpédié|reenviado|doorgestuurd|vidarebefordrat"
    r"|пересылаемое|\b(?:fwd?|wg):",
    re.IGNORECASE,
)
# Outlook quotes replies and forwards alike, and a forward comes with little more than "FYI".
_LONGEST_COVER_NOTE = 16
_MOST_LINES, _LONGEST_LINE = 200, 200
_SENDER = re.compile(rf"^[> *]*(?:{_FROM}) ?:", re.MULTILINE)
_FIELD = re.compile(r"[> *]*\w+ ?:")
_RULE = re.compile(r"-{3}.*-{3}|_{32,}|Begin forwarded message:")


def without_quoted_replies(text: str) -> str:
    """The writer's own words. A forward keeps the message that it passes on."""
    if "\n" not in text or not _OPENING.search(text):
        return text
    lines = text.replace("\r\n", "\n").split("\n")
    # Lines that start with ">" and name no sender are a pasted log as often as a mail.
    if not (header := _first_header(lines)):
        return text
    start, end, is_reply = header
    above = [line for line in lines[:start] if not _RULE.fullmatch(line.strip())]
    below = "\n".join(lines[end:]).strip().split("\n")
    if below[0].startswith(">"):
        # An answer may stand between the quoted lines, or after them.
        above += [line for line in below if not line.startswith(">")]
        below = [line[1:].removeprefix(" ") for line in below if line.startswith(">")]
    own, quoted = "\n".join(above).strip(), "\n".join(below).strip()
    if not quoted:
        return text
    heading = "\n".join(lines[:end])
    is_forward = not is_reply and (len(own) <= _LONGEST_COVER_NOTE or _FORWARDED.search(heading))
    return f"{own}\n{quoted}".strip() if is_forward or not any(map(str.isalnum, own)) else own


def _first_header(lines: list[str]) -> tuple[int, int, bool] | None:
    """The lines at which a header starts and ends, and whether it says that somebody wrote."""
    # The patterns take minutes on some long lines, and no header has one.
    starts = "\n".join(line.strip()[:_LONGEST_LINE] for line in lines[:_MOST_LINES])
    for found in _headers().finditer(starts):
        start = starts.count("\n", 0, found.end() - len(found[0].lstrip()))
        header = found[0].strip().split("\n")
        # A block of fields is matched with the line after it, which may be the message's.
        fields = header if ":" in header[-1] else header[:-1]
        if len(fields) > 1 and _SENDER.search(found[0]):
            return start, start + len(fields), False
        if header[-1].endswith(":") and not _FIELD.match(header[0]):
            return start, start + len(header), True
    return None


@cache
def _headers() -> re.Pattern[str]:
    from mailparser_reply import EmailMessage

    known = EmailMessage("", list(_LANGUAGES)).HEADER_REGEX
    return re.compile(f"{known.pattern}|{_OTHER_HEADERS}", known.flags)
