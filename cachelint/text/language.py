"""Which language a text is in, where that can be told."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

UNKNOWN = "und"
# Fewer candidates make a short text easier to place. Others are taken for their nearest relative.
LANGUAGES = {
    "ar": "arabic", "bn": "bengali", "cs": "czech", "da": "danish", "de": "german",
    "el": "greek", "en": "english", "es": "spanish", "fa": "persian", "fi": "finnish",
    "fr": "french", "he": "hebrew", "hi": "hindi", "hu": "hungarian", "id": "indonesian",
    "it": "italian", "ja": "japanese", "ko": "korean", "nl": "dutch", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "sw": "swahili",
    "ta": "tamil", "th": "thai", "tl": "tagalog", "tr": "turkish", "uk": "ukrainian",
    "ur": "urdu", "vi": "vietnamese", "zh": "chinese",
}  # fmt: skip
_CHARACTERS_READ = 200
_MOST_READ_ONE_BY_ONE = 1_000
_SAMPLE_SIZE = 300
_AGREEING_SHARE = 0.97
_SUM_OR_CODE = re.compile(r"\d ?[-+*/^%=] ?\d|[=_{}<>]|\w\(")
_LETTER_BEYOND_ASCII = re.compile(r"[^\W\d_a-zA-Z]")


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(LANGUAGES))
    return identifier


@lru_cache(maxsize=65_536)
def _guess(text: str) -> tuple[str, float]:
    language, confidence = _identifier().classify(text.lower())
    return str(language), float(confidence)


def language_of(text: str, least_confidence: float = 0.8) -> str:
    """An ISO 639 code. A few words are often not enough, and give `UNKNOWN`."""
    language, confidence = _guess(text[:_CHARACTERS_READ])
    return language if confidence >= least_confidence else UNKNOWN


def languages_of(texts: Sequence[str]) -> list[str]:
    """Of one app's texts. Where many are ASCII and a sample of those agrees, it speaks for them."""
    plain = [text for text in texts if text.isascii()]
    usual = None
    if len(plain) > _MOST_READ_ONE_BY_ONE:
        sample = Counter(map(language_of, plain[:: len(plain) // _SAMPLE_SIZE]))
        of_one_language = max((sample[each] for each in sample if each != UNKNOWN), default=0)
        if of_one_language + sample[UNKNOWN] >= _AGREEING_SHARE * sample.total():
            usual = sample.most_common(1)[0][0]
    return [usual if usual and text.isascii() else language_of(text) for text in texts]


def names_a_language(value: str) -> bool:
    return value.lower() in LANGUAGES.values() or re.split("[-_]", value.lower())[0] in LANGUAGES


def is_english(text: str) -> bool:
    """Errs towards no: a multilingual model reads English too, but not the other way round."""
    if len(_LETTER_BEYOND_ASCII.findall(text)) > len(text) / 50:
        return False
    language, confidence = _guess(text[:_CHARACTERS_READ])
    # Sums and code are in no language.
    return language == "en" or (confidence < 0.5 and _SUM_OR_CODE.search(text) is not None)
