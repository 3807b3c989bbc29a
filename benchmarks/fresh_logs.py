"""Build three more logs with answer keys: fresh_logs.py DATA_FOLDER OUTPUT_FOLDER.

They test the judge on other templates and tasks, so fit no weights or cut-offs on them.
Questions come from public sets, and so do the answers where a set has them. The templates,
people, handbook and other answers are made up, and the answer keys follow from them.
"""

import hashlib
import json
import random
import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from cachelint.models.models import Models

EMBEDDER = Models().embedder("sentence-transformers/all-MiniLM-L6-v2")
START = datetime(2026, 7, 6, tzinfo=UTC)
SPAN = timedelta(days=3)
REQUESTS = 1_000
RESENT = 0.12
"""The share of requests that repeat a recent one exactly, as a retry or a reload does."""

FIRST_NAMES = "Amara Bilal Chloe Diego Elif Farid Greta Hiro Ines Jonas Keiko Luca".split(" ")  # noqa: SIM905
LAST_NAMES = "Okafor Lindqvist Moreau Tanaka Novak Haddad Brennan Castillo".split(" ")  # noqa: SIM905


@dataclass(frozen=True)
class Call:
    app: str
    user: str | None
    system: str
    prompt: str
    answer: str
    """What the model says when the cache misses."""
    depends_on: tuple[object, ...]
    """Two calls of an app deserve one answer exactly when this is equal."""


def times() -> list[datetime]:
    return [START + SPAN * number / REQUESTS for number in range(REQUESTS)]


def people(chance: random.Random, count: int) -> list[str]:
    names = [f"{first} {last}" for first in FIRST_NAMES for last in LAST_NAMES]
    return chance.sample(names, count)


def popular(chance: random.Random, items: list, skew: float = 0.8):
    """One item, the early ones more often."""
    return chance.choices(items, [1 / (rank + 1) ** skew for rank in range(len(items))])[0]


def fact(low: int, high: int, *about: object) -> int:
    """A made-up figure that is always the same for the same subject."""
    return random.Random(repr(about)).randint(low, high)


# An HR assistant that retrieves from a handbook.

HANDBOOK = {
    "w2": "W-2 forms are posted under Tax Documents in the portal by January 31.",
    "direct_deposit": "Direct deposit is set up under Pay Settings, with a routing and an "
    "account number.",
    "rollover_401k": "To roll over a 401k, send form R-12 to the plan administrator.",
    "insurance_change": "Insurance can be changed in November, or within 30 days of a life event.",
    "insurance": "Basic covers medical care. Plus adds dental. Premier adds dental and vision.",
    "next_holiday": "The next company holiday is Labor Day, September 7.",
    "payday": "Payday is every other Friday: the last was June 26 and the next is July 10.",
    "pto_balance": "Vacation days accrue monthly. The days left are in each employee's record.",
    "pto_used": "Days off count as used once they have been taken, from January 1.",
    "income": "Salary is stated per year before tax, and is reviewed each March.",
}
GENERAL_ANSWERS = {
    "w2": [
        "Your W-2 is in the portal under Tax Documents. It is posted by January 31.",
        "Open the portal and go to Tax Documents: W-2 forms appear there by January 31.",
        "You can download it from Tax Documents in the portal, from January 31 at the latest.",
    ],
    "direct_deposit": [
        "Go to Pay Settings and enter your routing and account numbers.",
        "You set up direct deposit under Pay Settings. Have your routing and account number ready.",
        "All you need is a routing number and an account number, which go into Pay Settings.",
    ],
    "rollover_401k": [
        "Fill in form R-12 and send it to the plan administrator, who will move the funds.",
        "A 401k rollover starts with form R-12, which goes to the plan administrator.",
        "The plan administrator handles rollovers. Send them form R-12 to begin.",
    ],
    "insurance_change": [
        "You can change your insurance in November, or within 30 days of a life event.",
        "Changes are open each November. After a life event you have 30 days to make one.",
        "Unless you had a life event in the last 30 days, a policy change waits until November.",
    ],
    "next_holiday": [
        "The next company holiday is Labor Day, on September 7.",
        "The office is next closed on September 7, for Labor Day.",
        "Labor Day, September 7, is the next day off for everyone.",
    ],
    "payday": [
        "Pay goes out every other Friday. The last payday was June 26 and the next is July 10.",
        "The next payday is Friday, July 10, two weeks after the last one on June 26.",
        "Paychecks come every second Friday: most recently June 26, and next on July 10.",
    ],
}
PERSONAL_ANSWERS = {
    "pto_balance": ["{name}, you have {left} vacation days left.", "There are {left} days left."],
    "pto_used": ["You have taken {used} days off this year, {name}.", "So far, {used} days."],
    "income": ["Your salary is ${pay},000 a year before tax.", "{name}, you earn ${pay},000."],
}
COVER = {
    "Basic": "medical care",
    "Plus": "medical and dental",
    "Premier": "medical, dental, vision",
}
CLOSINGS = ["", "", " Anything else?", " HR can help if you get stuck.", " Hope that helps!"]
HR_SYSTEM = """# People assistant
Answer from the handbook and the employee's record. Be brief.

## Employee
- **Name:** {name}
- **Health plan:** {plan}
- **Date:** {day:%Y-%m-%d}"""


def hr_calls(data: Path, chance: random.Random) -> Iterator[Call]:
    rows = pl.read_parquet(data / "clinc150.parquet").filter(pl.col("label").is_in(list(HANDBOOK)))
    questions = chance.sample(rows.select("text", "label").rows(), 500)
    plans = {name: chance.choice(list(COVER)) for name in people(chance, 30)}
    articles = list(HANDBOOK.values())
    scores = EMBEDDER.embed([text for text, _ in questions]) @ EMBEDDER.embed(articles).T

    for now in times():
        number = popular(chance, list(range(len(questions))), 0.6)
        question, intent = questions[number]
        name = popular(chance, list(plans))
        others = [articles[at] for at in np.argsort(-scores[number])]
        others.remove(HANDBOOK[intent])
        found = chance.sample([HANDBOOK[intent], *others[:2]], 3)
        answer, depends_on = hr_answer(intent, name, plans[name], chance)
        yield Call(
            app="people",
            user=f"emp-{fact(1000, 9999, name)}",
            system=HR_SYSTEM.format(name=name, plan=plans[name], day=now),
            prompt="## Handbook\n"
            + "".join(f"- {article}\n" for article in found)
            + f"\n## Question\n{question}",
            answer=answer + chance.choice(CLOSINGS),
            depends_on=depends_on,
        )


def hr_answer(intent: str, name: str, plan: str, chance: random.Random) -> tuple[str, tuple]:
    if intent in GENERAL_ANSWERS:
        return chance.choice(GENERAL_ANSWERS[intent]), (intent,)
    if intent == "insurance":
        opening = chance.choice(["You are on the", "You are enrolled in the"])
        return f"{opening} {plan} plan, which covers {COVER[plan]}.", (intent, plan)
    answer = chance.choice(PERSONAL_ANSWERS[intent]).format(
        name=name.split()[0],
        left=fact(2, 28, "left", name),
        used=fact(2, 20, "used", name),
        pay=fact(48, 160, "pay", name),
    )
    return answer, (intent, name)


# Two tools of a school: one solves word problems, one translates news for language classes.

SOLVER_PROMPT = """<session><grade>{grade}</grade><opened>{now:%Y-%m-%d}</opened></session>
<problem>
{problem}
</problem>
<rules>Work step by step, one line a step. End with the result alone.</rules>"""
TRANSLATOR_PROMPT = """<job ref="{ref}">
<source>{sentence}</source>
<target_language>{language}</target_language>
<style>Keep names and figures. Reply with the translation alone.</style>
</job>"""
LANGUAGES = {"es": "Spanish", "fr": "French", "de": "German", "tr": "Turkish"}


def school_calls(data: Path, chance: random.Random) -> Iterator[Call]:
    problems = pl.read_parquet(data / "gsm8k.parquet").select("text", "solution").rows()
    problems = chance.sample(problems, 400)
    news = pl.read_parquet(data / "ntrex.parquet")
    stories = chance.sample(sorted(set(news["doc"])), 12)
    sentences = news.filter(pl.col("doc").is_in(stories)).select("text", "translations").rows()
    chance.shuffle(sentences)

    for now in times():
        if chance.random() < 0.55:
            problem, solution = popular(chance, problems)
            prompt = SOLVER_PROMPT.format(grade=chance.randint(5, 7), now=now, problem=problem)
            answer = re.sub(r"<<.*?>>", "", solution)
            yield Call("solver", None, "You are a maths tutor.", prompt, answer, (problem,))
        else:
            sentence, translations = popular(chance, sentences)
            code = popular(chance, list(LANGUAGES), 1.5)
            prompt = TRANSLATOR_PROMPT.format(
                ref=f"{chance.getrandbits(24):06x}", sentence=sentence, language=LANGUAGES[code]
            )
            yield Call("reader", None, "", prompt, translations[code], (sentence, code))


# A Spanish voice assistant for the weather and alarms.

VOICE_PROMPT = """Hoy es {day:%d/%m/%Y}. Hablas con {name}, que vive en {city}.
Ha dicho: «{question}»
Contesta en una sola frase, en español, para leerla en voz alta."""
CITIES = ["Madrid", "Sevilla", "Bogotá", "Lima"]
FILLERS = set("a al de del el en la las los para por durante este esta mas".split(" "))  # noqa: SIM905
TIME_WORD = re.compile(
    r"\d+(:\d\d)?|[ap]m|hoy|manana|minutos|lunes|martes|miercoles|jueves|viernes|sabado|domingo"
)
ASKS_FOR_MORE = re.compile(r"\b(cada|cuando|hora|alta|baja|maxim|minim|peor|record|ola de)")
"""A repeat, a peak or a reminder, none of which the labels tell apart."""
ALARM_ANSWERS = {
    "alarm/set_alarm": ["Listo, alarma puesta: {when}.", "He programado la alarma ({when})."],
    "alarm/cancel_alarm": ["He cancelado la alarma: {when}.", "Alarma eliminada ({when})."],
    "alarm/snooze_alarm": ["Alarma pospuesta {when}.", "Vale, vuelvo a avisarte en {when}."],
}
FORECASTS = [
    "En {place}, {when}: {degrees} grados y un {rain} % de probabilidad de lluvia.",
    "El pronóstico de {when} para {place} es de {degrees} grados, con lluvia al {rain} %.",
]


def plain(text: str) -> str:
    return unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()


def time_named(slots: list[list[str]]) -> tuple[str, ...] | None:
    """One spelling for each time. `None` where that is not certain, as in "por la tarde"."""
    text = plain(" ".join(value for kind, value in slots if kind == "datetime"))
    if re.search(r"(la|esta) manana", text):
        return None
    text = re.sub(r"([ap])\.? ?m\b", r" \1m", text).replace(":00", "")
    words = [word.lstrip("0") for word in re.findall(r"[\w:]+", text) if word not in FILLERS]
    return tuple(sorted(words)) if all(map(TIME_WORD.fullmatch, words)) else None


def voice_questions(data: Path) -> Iterator[tuple[str, str, tuple[str, ...], str]]:
    """The text, intent, time and place of each row whose labels settle its answer."""
    rows = pl.read_parquet(data / "fb_multilingual_es.parquet").unique("text", maintain_order=True)
    for text, intent, slots in rows.select("text", "label", "slots").rows():
        when, values = time_named(slots), dict(slots)
        rest = text
        for _, value in slots:
            rest = rest.replace(value, " ")
        # A time, number or name outside the marked slots would be missing from the key.
        is_unmarked = TIME_WORD.search(plain(rest)) or re.search(r"\w [A-Z]|tod[oa]s", rest)
        if when is None or is_unmarked or ASKS_FOR_MORE.search(plain(text)):
            continue
        place = values.get("location", "").strip(" ?.")
        if intent == "weather/find":
            asks_for = plain(values.get("weather/attribute", "llover"))
            is_forecast = re.search("llov|llu|paraguas|calor|frio", asks_for)
            if is_forecast and (not place or place.istitle()) and len(when) < 2:
                yield text, intent, when or ("hoy",), place
        elif intent in ALARM_ANSWERS and when and set(values) == {"datetime"}:
            yield text, intent, when, ""


def voice_calls(data: Path, chance: random.Random) -> Iterator[Call]:
    questions = chance.sample(list(voice_questions(data)), 500)
    homes = {name: popular(chance, CITIES) for name in people(chance, 25)}

    for now in times():
        question, intent, when, place = popular(chance, questions, 0.6)
        name = popular(chance, list(homes))
        spoken = " ".join(when).replace("manana", "mañana")
        if intent in ALARM_ANSWERS:
            depends_on: tuple = (intent, when)
            answer = chance.choice(ALARM_ANSWERS[intent]).format(when=spoken)
        else:
            place = place or homes[name]
            depends_on = (intent, when, plain(place), now.date())
            answer = chance.choice(FORECASTS).format(
                place=place,
                when=spoken,
                degrees=fact(12, 36, "degrees", depends_on),
                rain=5 * fact(0, 19, "rain", depends_on),
            )
        prompt = VOICE_PROMPT.format(day=now, name=name, city=homes[name], question=question)
        yield Call("voz", f"u{fact(1000, 9999, name)}", "", prompt, answer, depends_on)


# The cache, and the log that it writes.


def with_resends(calls: Iterator[Call], chance: random.Random) -> list[Call]:
    sent: list[Call] = []
    for call in calls:
        is_resent = sent and chance.random() < RESENT
        sent.append(chance.choice(sent[-10:]) if is_resent else call)
    return sent


def origins(calls: list[Call], threshold: float) -> list[int]:
    """The call whose answer each one gets from a cache that embeds the whole prompt."""
    vectors = EMBEDDER.embed([f"{call.system}\n{call.prompt}".lstrip() for call in calls])
    entries: dict[str, list[int]] = {}
    found = []
    for number, call in enumerate(calls):
        stored = entries.setdefault(call.app, [])
        similarities = vectors[stored] @ vectors[number]
        if stored and similarities.max() >= threshold:
            found.append(stored[similarities.argmax()])
        else:
            stored.append(number)
            found.append(number)
    return found


def short_hash(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]


def log_row(calls: list[Call], number: int, origin: int, clock: list[datetime]) -> dict:
    call, first = calls[number], calls[origin]
    messages = [{"role": "system", "content": call.system}] if call.system else []
    messages.append({"role": "user", "content": call.prompt})
    read, written = len(first.system + first.prompt) // 4, len(first.answer) // 4
    message = {"role": "assistant", "content": first.answer}
    response = {
        "id": f"chatcmpl-{short_hash(first.app, origin)}",
        "object": "chat.completion",
        "created": int(clock[origin].timestamp()),
        "model": first.app,
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": read, "completion_tokens": written},
    }
    is_hit = origin != number
    return {
        "request_id": f"req-{number:05}",
        "timestamp": clock[number],
        "model": call.app,
        "tenant": f"app-{call.app}",
        **({"user": call.user} if call.user else {}),
        "cache_hit": is_hit,
        "request_body": json.dumps({"model": call.app, "messages": messages, "temperature": 0}),
        "response_body": json.dumps(response),
        "cost_usd": 0.0 if is_hit else (read + 4 * written) / 1e6,
        "latency_ms": fact(30, 90, number) + (0 if is_hit else 400 + 15 * written),
    }


LOGS = {"alder": (hr_calls, 0.9), "birch": (school_calls, 0.75), "cedar": (voice_calls, 0.97)}


def main(data: Path, output: Path) -> None:
    output.mkdir(parents=True, exist_ok=True)
    for name, (make_calls, threshold) in LOGS.items():
        chance, clock = random.Random(name), times()
        calls = with_resends(make_calls(data, chance), chance)
        served = list(enumerate(origins(calls, threshold)))
        log = pl.DataFrame([log_row(calls, number, origin, clock) for number, origin in served])
        keys = [short_hash(call.app, call.depends_on)[:12] for call in calls]
        log.write_parquet(output / f"{name}.parquet")
        labels = log.select("request_id", answer_key=pl.Series(keys))
        labels.write_parquet(output / f"{name}.labels.parquet")
        wrong = sum(keys[number] != keys[origin] for number, origin in served)
        print(f"{name}: {len(log)} requests, {log['cache_hit'].sum()} hits, {wrong} wrong")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
