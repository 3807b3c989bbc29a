"""Where a text holds a street address: a house number beside a word for a street.

Every repeat in these patterns is bounded, so that a search takes linear time.
"""

import re
from collections.abc import Iterator

_NUMBER = r"(?<![0-9A-Za-z])\d{1,6}(?:[-/]\d{1,4})?[A-Za-z]?\b"
_WORD = r"[\w'’.-]{1,30}+"
_CAPITALISED = r"[A-ZÀ-ÞĀ-ž][\w'’-]{0,30}+\.?"
_NAME = rf"(?:{_CAPITALISED}|\d{{1,3}}(?i:st|nd|rd|th)\b)"

_ENGLISH = r"street|avenue|ave|road|rd|boulevard|blvd|lane|ln|terrace|crescent|parkway|pkwy|st"
# Ordinary words too, so these count only after a capitalised name.
_ENGLISH_AFTER_A_NAME = (
    r"drive|dr|court|ct|place|pl|way|square|sq|close|circle|cir|highway|hwy|gardens|grove|row"
    r"|mews|trail|loop|plaza|alley|walk|hill|park|quay|parade|broadway"
)
_FRENCH = r"rue|avenue|av\.|boulevard|bd|chemin|impasse|allée|quai"
_SOUTHERN = (
    r"(?i:calle|avenida|avda\.|paseo|carrera|rua|travessa|viale|piazza|corso|ulica|ul\.|улица|ул\.)"
    r"|Via|Plaza|Av\.|C/"
)
_NORTHERN = (
    r"stra(?:ße|sse)|str\.|weg|platz|gasse|allee|damm|straat|laan|gracht|gatan|vägen|vej|gade"
    r"|veien|katu|ntie"
)

_STREETS = (
    rf"{_NUMBER},? (?:{_NAME} ){{1,4}}(?i:{_ENGLISH}|{_ENGLISH_AFTER_A_NAME})\b",
    rf"{_NUMBER},? (?:(?!(?:an?|the|each|of|on|in|at|to) ){_WORD} ){{1,3}}(?i:{_ENGLISH})\b",
    rf"{_NUMBER} Broadway\b",
    rf"\bOne (?:{_NAME} ){{1,2}}(?:Street|Avenue|Road|Way|Plaza|Place|Square)\b",
    rf"\b{_CAPITALISED} (?:Street|Road|Avenue) {_NUMBER}",
    rf"{_NUMBER}(?: bis| ter)?,? (?i:{_FRENCH}) (?:(?:de|du|des|la|le|of|the) |[dl]['’]){{0,2}}"
    rf"{_WORD}(?: (?:de |du )?{_CAPITALISED}){{0,3}}",
    rf"\b(?:{_SOUTHERN}|Rue) (?:{_WORD},? ){{1,5}}?(?:[Nn]\.?[º°o]\.? ?|#|д\. ?)?{_NUMBER}",
    rf"\b(?:{_CAPITALISED} (?i:{_NORTHERN})|(?<![\w-])[\w-]{{2,40}}(?i:{_NORTHERN})) ?{_NUMBER}",
    rf"\b{_CAPITALISED} (?:Caddesi|Sokak|Sokağı|Cad\.|Sok\.) (?:No[:.] ?)?{_NUMBER}",
    r"\b(?i:p\.? ?o\.? box|postfach) \d{1,8}",
)
_UNIT = r"(?i:apt|apartment|suite|ste|unit|flat|floor)\.? #?\d{0,5}[A-Za-z]?\b|#\d{1,5}[A-Za-z]?"
_TOWN = rf"{_CAPITALISED}(?: {_CAPITALISED}){{0,2}}"
_POSTCODE = r"(?:\d{4,6}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z][A-Z\d])\b"
_NEXT = r"(?:\.?,\s{1,2}|\.?\s)"
_ADDRESS = re.compile(
    rf"(?:{'|'.join(_STREETS)})(?: [NS][EW]\b)?(?:{_NEXT}(?:{_UNIT}))?"
    rf"(?:{_NEXT}(?:{_TOWN}(?:, {_TOWN})?,? {_POSTCODE}|{_POSTCODE} {_TOWN}))?"
)
# With no word for a street, the town and postcode that follow show what it is.
_BEFORE_A_POSTCODE = re.compile(
    rf"{_NUMBER} (?:{_NAME} ){{0,3}}{_NAME},\s{{1,2}}{_TOWN},? "
    r"(?:[A-Z]{2,3} \d{4,5}|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]{2} [A-Z]\d[A-Z] ?\d[A-Z]\d)\b"
    rf"|\b{_CAPITALISED}(?: (?:de[nmr]? )?{_CAPITALISED}){{0,2}} {_NUMBER},\s{{1,2}}\d{{5}} {_TOWN}"
)
_EAST_ASIAN = re.compile(
    r"[\u4e00-\u9fff]{1,12}(?:[路街道巷] ?\d{1,5} ?[号號]"
    r"|\d{1,2}(?:丁目|-\d{1,3}-)[\d番地号-]{1,10})"
    r"|[가-힣]{1,10}(?:대로|로|길) ?\d{1,4}(?:번?길 ?\d{1,4})?(?:-\d{1,4})?(?![\d가-힣])"
)
# Whatever its form, a field that is called an address and has a number and a word is one.
_LABELLED = re.compile(
    r"""(?i:address|street|adresse|dirección)[\w]{0,8}+[\\"'*]{0,4}+ ?[:=>][\\"'* ]{0,6}+"""
    r"""(?=[^\n"<@]{0,60}\d)(?=[^\n"<@]{0,60}\w,? \w)(?P<value>[^\n"\\<@]{5,120}+)"""
)
_INTRODUCED = re.compile(
    r"(?i:(?:lives?|living) at|address is|(?:ship|deliver|move)\w{0,4} (?:it )?to) "
    rf"(?P<value>{_NUMBER}(?: [^\W\d]{{2,30}}+){{2,3}})"
)


def street_addresses(text: str) -> Iterator[tuple[int, int]]:
    for pattern in (_ADDRESS, _BEFORE_A_POSTCODE, _EAST_ASIAN, _LABELLED, _INTRODUCED):
        for match in pattern.finditer(text):
            yield match.span(match.lastgroup or 0)


def names_an_address(name: str, value: str) -> bool:
    """For a member of a JSON object, whose name and value are not in one text."""
    return any(match.start("value") > len(name) for match in _LABELLED.finditer(f"{name}: {value}"))
