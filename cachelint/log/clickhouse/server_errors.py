"""What went wrong with a server, in our own words: its own can quote a cell or a password."""

import re

PASSWORD_VARIABLE = "CACHELINT_CLICKHOUSE_PASSWORD"
TIME_LIMIT = "the query ran past its time limit. Narrow --since or --lookback, or raise --timeout"
_LOGIN = f"the login failed. Check the user in the URL and the password in {PASSWORD_VARIABLE}"
_MEANING_OF_CODE = {
    "60": "there is no such table. Name the table with --table",
    "81": "there is no such database. Check the database in the URL or in --table",
    "158": "the query would read more rows than this user may. Narrow --since or --lookback",
    "159": TIME_LIMIT,
    "160": TIME_LIMIT,
    "192": _LOGIN,
    "193": _LOGIN,
    "194": _LOGIN,
    "202": "it has too many queries running. Try again later",
    "241": "the query ran out of memory. Narrow --since or --lookback",
    "394": "the query was cancelled on the server. Ask whoever runs it why",
    "497": "this user may not read the table. Ask for SELECT on it",
    "516": _LOGIN,
}
_CHECK_THE_ADDRESS = (
    "Check that it is up, and that the URL has its HTTP port (8123, or 8443 with TLS)"
)


class BrokenReply(Exception):
    """The message is ours, or holds the server's error code."""


def explain(server: str, error: Exception) -> str:
    text = str(error)
    if code := re.search(r"Code: (\d+)[.,] (?:e\.displayText\(\) = )?DB::Exception", text):
        names = re.findall(r"\. \(([A-Z][A-Z_0-9]+)\)", text)
        name = " ".join([code[1], *names[-1:]])
        other = f"error {name}. Check --table and --map, or see its text in system.query_log"
        return f"ClickHouse at {server} says: {_MEANING_OF_CODE.get(code[1], other)}."
    cause, advice = _cause(error), _CHECK_THE_ADDRESS
    if "certificate verify" in cause:
        advice = "Name the authority that signed it with --ca-cert"
    return f"Cannot read from ClickHouse at {server}: {cause}. {advice}."


def _cause(error: Exception) -> str:
    text = str(error)
    if status := re.search(r"HTTP status (\d{3})|response code (\d{3})", text):
        return f"it answered with HTTP status {status[1] or status[2]}"
    if reason := re.search(r"(?:\[Errno -?\d+\] |\[SSL[:\w ]*\] )([^\"')(]+)", text):
        return reason[1].strip()
    if "timed out" in text:
        return "it did not answer in time"
    return "its reply is empty, broke off, or is not ClickHouse's"
