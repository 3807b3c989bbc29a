"""An OpenAI-compatible endpoint whose replies a test decides."""

import json

from tests.support.logs import completion
from tests.support.loopback import Loopback


class Endpoint(Loopback):
    def __init__(self):
        super().__init__()
        self.calls = []
        self.refusals = []
        """Status and headers, for the next calls."""
        self.reply = lambda body: '{"verdict": "correct"}'
        self.vector = lambda text: [1.0, 0.0]

    def answer(self, request, body):
        body = json.loads(body)
        self.calls.append((dict(request.headers), body))
        if self.refusals:
            return (*self.refusals.pop(0), b"")
        if request.path.endswith("/embeddings"):
            vectors = enumerate(map(self.vector, body["input"]))
            content = {"data": [{"index": at, "embedding": each} for at, each in vectors][::-1]}
        else:
            content = completion(self.reply(body))
        return 200, {}, json.dumps(content).encode()
