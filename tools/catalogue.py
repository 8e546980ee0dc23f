"""usage: catalogue.py TEMPLATE CATALOGUE. Lists what keeps the catalogue from being complete."""

import re
import sys
from collections.abc import Iterator

import polib  # type: ignore[import]


def placeholders(text: str) -> set[tuple[int, str]]:
    """Each argument's place, with its format. A translation may number and reorder them."""
    found = re.findall(r"\{(\d*)(:[^}]*)?\}", text)
    if len({bool(number) for number, _ in found}) > 1:
        return {(-1, text)}
    return {(int(number or place), form) for place, (number, form) in enumerate(found)}


def find_faults(template: str, catalogue: str) -> Iterator[str]:
    wanted = [entry.msgid for entry in polib.pofile(template)]
    translations = {entry.msgid: entry.msgstr for entry in polib.pofile(catalogue)}
    for english in wanted:
        if not translations.get(english):
            yield f"has no translation of {english!r}"
        elif placeholders(english) != placeholders(translations[english]):
            yield f"changes the placeholders of {english!r}"
    yield from (
        f"translates {each!r}, which is not used" for each in translations.keys() - set(wanted)
    )


if __name__ == "__main__":
    faults = [f"{sys.argv[2]}: {fault}" for fault in find_faults(*sys.argv[1:])]
    sys.exit("\n".join(faults) or None)
