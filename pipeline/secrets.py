"""Keep credentials out of indexes, logs and errors."""

import re

_IN_URLS = re.compile(
    r"""
      (?<=://) [^/:\s\[]* : (?!\d+(?:/|$)) (?!:) [^@\s]* (?:@[^/\s]*)? (?=@)  # user:password, with any / or @
    | (?:(?<=http://)|(?<=https://)) [^/\s]+ (?=@)                             # a token in place of a user
    | (?P<name> [?&] [\w.-]* (?:sig|signature|token|key|key_?id|secret|password|credential|auth) = ) [^&\s'"]+
    """,
    re.VERBOSE | re.IGNORECASE,
)


def redacted(text: str) -> str:
    """Hide the passwords, tokens and signatures of any URLs in `text`."""
    return _IN_URLS.sub(r"\g<name>***", text) if "://" in text else text
