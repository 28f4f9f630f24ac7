"""Drops the earlier messages that a mail quotes."""

import re

# Parsing costs as much as encoding, so it is for texts with a line that could open a quotation.
_OPENING = re.compile(
    r"^(?:>|-{3}|_{32}|\*?(?:From|Von|De|Van|Från|От кого) ?:)|(?:wrote|écrit |escribió|escreveu"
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
_SET_ASIDE = re.compile(r"\0(\d+)\0")


def without_quoted_replies(text: str) -> str:
    """The writer's own words. A forward keeps the message that it passes on."""
    if "\n" not in text or not _OPENING.search(text):
        return text
    parts = _unwrapped(text)
    is_reply, quoted = parts.get("type") == "reply", parts.get("text", "")
    # Lines that start with ">" and name no sender are a pasted log as often as a mail.
    if not quoted or not (is_reply or "from" in parts):
        return text
    own = "\n".join(parts[side] for side in ("text_top", "text_bottom") if side in parts)
    heading = text.partition(quoted.partition("\n")[0])[0]
    is_forward = not is_reply and (len(own) <= _LONGEST_COVER_NOTE or _FORWARDED.search(heading))
    return f"{own}\n{quoted}".strip() if is_forward or not any(map(str.isalnum, own)) else own


def _unwrapped(text: str) -> dict[str, str]:
    """The parts of a mail. The parser takes minutes on some long lines, so it sees their starts."""
    from quotequail import unwrap

    lines = text.replace("\r\n", "\n").replace("\0", "").split("\n", _MOST_LINES)
    starts = (
        f"{line[:_LONGEST_LINE]}\0{number}\0" if len(line) > _LONGEST_LINE else line
        for number, line in enumerate(lines)
    )
    return {
        name: _SET_ASIDE.sub(lambda found: lines[int(found[1])][_LONGEST_LINE:], part)
        for name, part in (unwrap("\n".join(starts)) or {}).items()
    }
