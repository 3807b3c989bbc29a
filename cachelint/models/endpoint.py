"""An OpenAI-compatible endpoint that the user named."""

import os
from typing import Any
from urllib.parse import urlsplit

import orjson
import urllib3

from cachelint.errors import InputError, first_line

_RETRIES = urllib3.Retry(
    total=5,
    connect=1,
    backoff_factor=0.5,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=None,
    raise_on_status=False,
)


class Endpoint:
    def __init__(self, url: str, path: str, key_variable: str) -> None:
        """The key comes from a variable of its own, so that no other key goes to this host."""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise InputError(
                f"Write the endpoint like https://host/v1, with its key in {key_variable}."
            )
        whole_path = f"{parts.path.rstrip('/').removesuffix(path)}{path}"
        self._url = parts._replace(path=whole_path).geturl()
        self.name = f"{parts.scheme}://{parts.netloc}{whole_path}"
        self._key_variable = key_variable
        self._pool = urllib3.PoolManager(
            retries=_RETRIES, timeout=urllib3.Timeout(connect=10, read=120)
        )

    def post(self, body: dict[str, Any]) -> Any:
        """`None` if the reply is not JSON."""
        key = os.environ.get(self._key_variable, "").strip()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        try:
            reply = self._pool.request(
                "POST", self._url, json=body, headers=headers, redirect=False
            )
        except urllib3.exceptions.HTTPError as error:
            cause = first_line(getattr(error, "reason", None) or error).rpartition(": ")[2]
            raise InputError(f"Cannot reach {self.name}: {cause}. Check the URL.") from None
        if reply.status != 200:
            raise InputError(
                f"{self.name} answered with status {reply.status}. "
                f"Check the URL, the model's name and {self._key_variable}."
            )
        try:
            return orjson.loads(reply.data)
        except orjson.JSONDecodeError:
            return None
