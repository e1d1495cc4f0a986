"""How dates are written as text. The patterns suit both `re` and Arrow."""

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_YEAR, _TWELVE = r"(?:19|20)\d\d", "(?:0[1-9]|1[0-2])"

WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? )?"
# A short year needs slashes, a month's name or the form 31.12.24: 1.2.10 and 10-11-12 are as often
# codes.
DAY = (
    r"(?:[12]\d{3}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.][12]\d{3}|\d\d?/\d\d?/\d\d"
    rf"|(?:0[1-9]|[12]\d|3[01])\.(?:0[1-9]|1[0-2])\.\d\d|\d\d?{_MONTH}(?:[12]\d)?\d\d"
    rf"|(?:\d\d?\.?[- ]{_MONTH}|{_MONTH}[- ]\d\d?),?[- ](?:[12]\d)?\d\d)"
)
CLOCK = (
    r"(?:(?:t|,? +)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r"\s?(?P<half>[ap]m)? ?(?P<zone>z|utc|gmt|(?:gmt)?[-+][01]?\d(?::?[0-5]\d)?)?)?"
)
MONTH = rf"(?:{_YEAR}[-/m]{_TWELVE}|{_TWELVE}[-/]{_YEAR}|{_MONTH}[- ]{_YEAR}|{_YEAR}[- ]{_MONTH})"
DATE = f"(?i:{WEEKDAY}{DAY}{CLOCK})"
