"""Lists the lines that call a message's generated methods, for the pages of the message and of its classes."""

from __future__ import annotations

from markupsafe import Markup

from protocov.analytics.measure.calls import WORDS, called_methods
from protocov.analytics.measure.rollups import grouped
from protocov.analytics.model.items import Message
from protocov.dashboard.page import PageRequest


def calls_of(request: PageRequest, message: Message, only_class: str = "") -> Markup:
    methods = (each for each in called_methods(message) if only_class in ("", each.owner))
    return request.render("calls", by_class=grouped(methods, lambda each: each.owner), words=WORDS)
