"""Apps with templates, retrieved documents and slots, served through a careless cache."""

import json
import random
from datetime import timedelta

from tests.support.logs import START, TOPICS, Log, chat

NAMES = ["Aiko", "Bruno", "Chloe", "Dmitri", "Esra", "Femi", "Greta", "Hassan", "Ines", "Jonas"]
PLANS = ["free", "plus"]
ROLE = "You help the customers of a web shop. Use only the sources given, and keep it short."
DOCUMENTS = dict(
    zip(
        TOPICS,
        [
            "A lost password is replaced through the link on the sign-in page, valid 24 hours.",
            "Every parcel has a tracking button under Orders, which the courier updates nightly.",
            "Subscriptions end when you choose Cancel under Plan, with 14 days of notice.",
            "Invoices are kept as PDF files under Billing, and stay there for seven years.",
            "The delivery address can be edited until the warehouse has printed its label.",
            "Damaged items go back with a prepaid slip, and the refund follows inspection.",
        ],
        strict=True,
    )
)
_ASKING = ["How do I {}?", "I want to {}.", "Can you help me {}?", "Where can I {} online?"]


def numbered(documents):
    return "\n".join(f"[{number}] {text}" for number, text in enumerate(documents, 1))


def tagged(documents):
    each = (f'<source index="{at}">\n{text}\n</source>' for at, text in enumerate(documents, 1))
    return "\n".join(each)


def in_system(question, documents, name, plan, now):
    return chat(
        question,
        f"{ROLE} Today is {now:%Y-%m-%d}. You are talking to {name}. They are on the {plan} plan."
        f"\n\nSources:\n{numbered(documents)}",
    )


def in_tags(question, documents, name, plan, now):
    return chat(
        f"<question>{question}</question>\n<sources>\n{tagged(documents)}\n</sources>\nBe brief.",
        f"{ROLE}\nNow: {now:%A, %d %B %Y %H:%M}\nCustomer: {name}\nPlan: {plan}",
    )


def in_json(question, documents, name, plan, now):
    hits = [{"id": len(text), "text": text} for text in documents]
    body = {"query": question, "user": name, "plan": plan, "at": now.isoformat(), "hits": hits}
    return chat(json.dumps(body), ROLE)


def in_markdown(question, documents, name, plan, now):
    return chat(
        f"## Rolle\nDu hilfst {name} im Tarif {plan}, am {now:%d.%m.%Y}.\n\n## Frage\n{question}"
        f"\n\n## Quellen\n{numbered(documents)}\n\n## Antwort\nFasse dich kurz und bleibe höflich."
    )


def unlabelled(question, documents, name, plan, now):
    return chat("\n".join([*documents, "", question]), "Answer from the text.")


def in_an_earlier_message(question, documents, name, plan, now):
    turns = [{"role": "user", "content": text} for text in ("\n---\n".join(documents), question)]
    return chat(turns, "Answer from the first message.")


LAYOUTS = [in_system, in_tags, in_json, in_markdown, unlabelled, in_an_earlier_message]


class Rag:
    """Its log starts with fresh answers. A test then adds the hits that it is about."""

    def __init__(self, layout=in_system, answer=lambda text, name, plan: text, misses=120):
        self.log, self.keys = Log(), []
        self._layout, self._answer, self._random = layout, answer, random.Random(0)
        for _ in range(misses):
            topic, name = self._random.choice(list(TOPICS)), self._random.choice(NAMES)
            self.miss(topic, name, self._random.choice(_ASKING))

    def miss(self, topic, name, asking=_ASKING[0], documents=None):
        request, fields = self._request(topic, name, asking, documents)
        answer = self._answer(DOCUMENTS[topic], name, PLANS[NAMES.index(name) % 2])
        return self._keyed(self.log.miss(request, f"Sure. {answer}", **fields), topic)

    def hit(self, origin, topic, name, asking=_ASKING[0], documents=None):
        request, fields = self._request(topic, name, asking, documents)
        return self._keyed(self.log.hit(request, origin, **fields), topic)

    def _keyed(self, row, topic):
        self.keys.append({"request_id": row["request_id"], "answer_key": topic})
        return row

    def _request(self, topic, name, asking, documents):
        if documents is None:
            others = self._random.sample([each for each in TOPICS if each != topic], 2)
            documents = self._random.sample([DOCUMENTS[each] for each in (topic, *others)], 3)
        step = timedelta(minutes=37)
        plan, now = PLANS[NAMES.index(name) % 2], START + step * len(self.log)
        request = self._layout(asking.format(topic), documents, name, plan, now)
        return request, {"user": f"user-{NAMES.index(name)}", "after": step}
