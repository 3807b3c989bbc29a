"""An OpenAI-compatible endpoint whose replies a test decides."""

import json

from tests.support.logs import completion
from tests.support.loopback import Loopback


class Endpoint(Loopback):
    def __init__(self):
        super().__init__()
        self.calls = []
        self.paths = []
        self.refusals = []
        """Status and headers, for the next calls."""
        self.reply = lambda body: '{"verdict": "correct"}'
        self.objection = lambda body: None
        """Or the status and the error with which it refuses this body."""
        self.vector = lambda text: [1.0, 0.0]

    def answer(self, request, body):
        body = json.loads(body)
        self.calls.append((dict(request.headers), body))
        self.paths.append(request.path)
        if self.refusals:
            return (*self.refusals.pop(0), b"")
        if objection := self.objection(body):
            status, error = objection
            return status, {"Content-Type": "application/json"}, json.dumps(error).encode()
        if request.path.partition("?")[0].endswith("/embeddings"):
            vectors = enumerate(map(self.vector, body["input"]))
            content = {"data": [{"index": at, "embedding": each} for at, each in vectors][::-1]}
        else:
            content = completion(self.reply(body))
        return 200, {}, json.dumps(content).encode()
