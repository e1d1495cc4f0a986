"""The links that a family may take. A new one is a class in `special/links.py` and a line here."""

from tallies.special.links import CHANCE_LINKS, LOG, LOGIT, MAX_LOG_ODDS, ChanceLink, Link

__all__ = ["LINKS", "LOG", "LOGIT", "MAX_LOG_ODDS", "ChanceLink", "Link"]

LINKS: dict[str, Link] = {LOG.name: LOG, **CHANCE_LINKS}
