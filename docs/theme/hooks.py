"""MkDocs hooks."""

import re


def on_page_content(html, **_):
    """Drop the backslash that GitHub needs before a bar in a table's code."""
    return re.sub(r"<td.*?</td>", lambda cell: cell[0].replace(r"\|", "|"), html)
