"""Regular expressions with their meaning in ECMA-262, where `\\d` is an ASCII digit and `$` is the very end."""

import regress

from .errors import Unheld
from .readers import Matcher


def matcher(source: str, flags: str) -> Matcher:
    find = regress.Regex(source, flags).find

    def matches(text: str) -> bool:
        try:
            return find(text) is not None
        except UnicodeEncodeError:
            raise Unheld(text, "has half of a surrogate pair, so it can't be held against a pattern") from None

    return matches
