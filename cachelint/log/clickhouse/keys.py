"""A `KeyPlan` and a `Draw` in SQL. A hash of 0 stands for "not logged"."""

from zlib import crc32

from cachelint.log.clickhouse.sql import QueryBuilder
from cachelint.log.keys.draw import Draw
from cachelint.log.keys.plan import Hashed, KeyPlan
from cachelint.log.keys.span import Delimiters

# The columns of queries/stored_keys.sql.
_STORED_KEY = {"request_body": "cachelint_request_key", "response_body": "cachelint_answer_key"}
_STORED_RESPONSE_ID = "cachelint_response_id"
_BLANK = "''"


def key_columns(query: QueryBuilder, plan: KeyPlan, scope: tuple[str, ...]) -> dict[str, str]:
    request = answer = "toUInt64(0)"
    if plan.request:
        request, *beside = (_hash(query, each) for each in plan.request)
        request = _combined(request, *beside) if beside else request
    if plan.answer:
        answer, *beside = (_hash(query, each) for each in (plan.answer, *plan.beside_answer))
        answer = _combined(answer, *beside) if beside else answer
    return {
        "request": _or_logged_hash(query, request, "request_hash"),
        "identity": _combined("log_request", *map(query.group_value, scope)),
        "answer": _or_logged_hash(query, answer, "response_hash"),
        "response_id": _response_id(query, plan),
    }


def bar(draw: Draw) -> str:
    """Groups go by a checksum here, since their names can be of any length."""
    groups = [crc32(group.encode()) for group in draw.bars]
    return (
        f"transform(CRC32(log_group), CAST({groups}, 'Array(UInt32)'), "
        f"CAST({list(draw.bars.values())}, 'Array(UInt64)'), toUInt64({draw.other_bar}))"
    )


def _hash(query: QueryBuilder, hashed: Hashed) -> str:
    if stored := query.stored(_STORED_KEY.get(hashed.field, ""), hashed.field):
        return f"toUInt64(ifNull({stored}, 0))"
    body = query.field(hashed.field)

    def member(key: str) -> str:
        return f"JSONExtractRaw({body}, {query.bind(key, 'String')})"

    value = f"cityHash64({body})"
    if hashed.span:
        value = f"cityHash64({_within(query, body, hashed.span)})"
    elif hashed.main_keys:
        main = ", ".join(f"nullIf({member(key)}, '')" for key in hashed.main_keys)
        others = map(member, [*hashed.main_keys[1:], *hashed.other_keys])
        value = f"cityHash64({', '.join([f'coalesce({main}, {body})', *others])})"
    # Looking a text up hashes it, so only its start is: that of a longer one matches no blank.
    longest = max(len(blank.encode()) for blank in hashed.blanks)
    blanks = query.bind(list(hashed.blanks), "Array(String)")
    return f"{value} * (substring({body}, 1, {longest + 1}) NOT IN {blanks})"


def _within(query: QueryBuilder, body: str, span: Delimiters) -> str:
    rest = f"substring({body}, greatest(position({body}, {query.bind(span.start, 'String')}), 1))"
    if not span.end:
        return rest
    end = query.bind(span.end, "String")
    is_found = f"startsWith({rest}, {query.bind(span.start, 'String')})"
    is_once = f"{is_found} AND countSubstrings({rest}, {end}) = 1"
    return f"substring({rest}, 1, if({is_once}, position({rest}, {end}), length({rest})))"


def _response_id(query: QueryBuilder, plan: KeyPlan) -> str:
    body = query.field("response_body")
    in_body = [
        f"JSONExtractString({body}, {query.bind(key, 'String')})" for key in plan.response_id_keys
    ]
    if stored := query.stored(_STORED_RESPONSE_ID, "response_body"):
        in_body = [f"toValidUTF8(toString({stored}))"]
    logged = [query.field("response_id")] if query.has("response_id") else []
    *firsts, last = [*logged, *in_body] or [_BLANK]
    choices = [*(f"nullIf({each}, {_BLANK})" for each in firsts), last, _BLANK]
    return f"coalesce({', '.join(choices)})"


def _or_logged_hash(query: QueryBuilder, value: str, field: str) -> str:
    if not query.has(field):
        return value
    logged = query.field(field)
    return f"if({value} = 0 AND {logged} != '', cityHash64({logged}), {value})"


def _combined(first: str, *others: str) -> str:
    return f"cityHash64({', '.join([first, *others])}) * ({first} != 0)"
