"""An OpenAI-compatible endpoint that the user named.

The `openai` client retries, waits as long as `Retry-After` says, and follows the proxy variables.
"""

import os
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai
import orjson

from cachelint.errors import InputError, first_line
from cachelint.models.refusals import Refused, server_reason

# Servers give these for an input that is too long or filtered, but also for a bad setup.
_MAY_CONCERN_THE_INPUT = (400, 403, 413, 422, 500)
_HEADERS_SENT = (
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
)


class Endpoint:
    def __init__(self, url: str, path: str, key_variable: str) -> None:
        """The key comes from a variable of its own, so that no other key goes to this host."""
        self._key_variable = key_variable
        self._key = os.environ.get(key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(
                f"{key_variable} holds a line break or another character that no key has. "
                "Set it again."
            )
        self.name, self._query = _address(url, path, key_variable)
        try:
            self._client = openai.OpenAI(
                base_url=self.name,
                api_key="set by _choose_headers",
                default_query=self._query,
                max_retries=4,
                timeout=openai.Timeout(120, connect=10),
                http_client=openai.DefaultHttpxClient(
                    follow_redirects=False, event_hooks={"request": [self._choose_headers]}
                ),
            )
        except Exception as error:  # Its message would show the proxy's password.
            raise InputError(
                f"Cannot set up a connection to {self.name} ({type(error).__name__}). "
                "Check the URL, and HTTPS_PROXY, HTTP_PROXY and ALL_PROXY."
            ) from None

    def post(self, body: dict[str, Any], private: list[str]) -> Any:
        """`None` if the reply is not JSON. No error quotes the `private` texts of the body."""
        try:
            content = self._client.post(self.name, body=body, cast_to=bytes)
        except openai.APIStatusError as error:
            raise self._failure(error, private) from None
        except openai.APIConnectionError as error:
            cause = first_line(error.__cause__ or error)
            raise InputError(
                f"Cannot reach {self.name}: {cause}. Check the URL and any proxy."
            ) from None
        try:
            return orjson.loads(content)
        except orjson.JSONDecodeError:
            return None

    def _failure(self, error: openai.APIStatusError, private: list[str]) -> InputError:
        status = error.status_code
        reason = f"status {status}"
        # The reason for a 401 is known, and servers quote a part of the key in it.
        if status != 401 and (
            said := server_reason(error.body, private, [self._key, *self._query.values()])
        ):
            reason += f" ({said})"
        message = (
            f"{self.name} answered with {reason}. "
            f"Check the URL, the model's name and {self._key_variable}."
        )
        return Refused(message, reason) if status in _MAY_CONCERN_THE_INPUT else InputError(message)

    def _choose_headers(self, request: Any) -> None:
        """The client adds this machine's details, and what the OPENAI_ variables hold."""
        for name in list(request.headers):
            if name not in _HEADERS_SENT:
                del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"


def _address(url: str, path: str, key_variable: str) -> tuple[str, dict[str, str]]:
    """The URL without its query, which may hold a key, and the query."""
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or "@" in parts.netloc:
        raise InputError(
            f"Write the endpoint like https://host/v1, with its key in {key_variable}."
        )
    whole_path = f"{parts.path.rstrip('/').removesuffix(path)}{path}"
    return f"{parts.scheme}://{parts.netloc}{whole_path}", dict(parse_qsl(parts.query))
