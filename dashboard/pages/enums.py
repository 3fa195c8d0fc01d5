"""Shows which of an enum's values the tests saw, and the fields that hold it."""

from __future__ import annotations

from protocov.dashboard.page import Page, PageRequest


def enum(request: PageRequest) -> Page:
    view = request.view
    if request.name not in view.enum_keys.by_key:
        raise request.lacks("enum")
    schema, name = view.enum_keys.by_key[request.name]
    holders = view.fields_by_type.get((schema.source, name), ())
    main = request.render("enum", values=view.enums.by_schema[schema, name], holders=holders)
    return Page(name, main, [("Messages", request.link("messages"))])
