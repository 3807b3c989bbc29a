"""How long a live policy takes to turn a new 10 KB request into its key."""

import json
import random
import time
from dataclasses import replace
from statistics import median

from generate_log import Prose

from cachelint.pipeline import LivePolicy, load_policy
from cachelint.request.parse import parse_request
from cachelint.templates.learning import learn_templates

prose = Prose(random.Random(0))
constant = prose(750)
QUESTIONS = {
    "a shared prefix": lambda: f"{constant} Text: {prose(750)}",
    "a JSON template": lambda: json.dumps(
        {
            "title": constant,
            "to": "es",
            "segments": [{"id": n, "text": prose(35)} for n in range(20)],
        }
    ),
}
for name, question in QUESTIONS.items():
    bodies = [{"messages": [{"role": "user", "content": question()}]} for _ in range(1_050)]
    templates = learn_templates(parse_request(json.dumps(body)) for body in bodies[:50])
    policy = LivePolicy(replace(load_policy("fingerprint"), templates=templates))
    seconds = []
    for body in bodies[50:]:
        start = time.perf_counter()
        policy.key(body, {"model": "m"})
        seconds.append(time.perf_counter() - start)
    size = len(json.dumps(bodies[0])) / 1000
    print(f"| The key of a {size:.0f} KB request, {name} | {median(seconds) * 1000:.2f} ms | | | |")
