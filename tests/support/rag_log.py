"""An app whose system prompt holds its caller's name, a plan and retrieved documents."""

import random

from tests.support.logs import TOPICS, Log, chat

NAMES = [first + last for first in ("Ad", "Bel", "Cor", "Dun", "Em") for last in ("a", "ik", "on")]
SYSTEM = (
    "You are the support assistant of a web shop. You are talking to {name}, so be polite and "
    "brief. The customer is on the {plan} plan, which decides what you may offer. Answer only "
    "from the context, and say so if it does not hold the answer.\n\nContext:\n{documents}"
)


def rag_log(plan_matters=False, greets=False):
    rng, log, keys = random.Random(0), Log(), []
    for _ in range(300):
        topic, *others = rng.sample(list(TOPICS), 3)
        name, plan = rng.choice(NAMES), rng.choice(["basic", "premium"])
        documents = [
            f"[doc {len(each)}] How to {each}: {TOPICS[each]} See the help centre for more on this."
            for each in rng.sample([topic, *others], 3)
        ]
        system = SYSTEM.format(name=name, plan=plan, documents="\n".join(documents))
        is_paid = plan_matters and plan == "basic"
        answer = TOPICS[topic] + (" That costs a small fee." if is_paid else "")
        question = f"{rng.choice(['How do I', 'How can I', 'Can I'])} {topic}?"
        row = log.miss(chat(question, system), f"Hello {name}. {answer}" if greets else answer)
        keys.append({"request_id": row["request_id"], "answer_key": answer})
    return log, keys
