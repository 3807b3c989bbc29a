"""What Polars can read of a plain chat completion, so that Python need parse only the others.

Each text is null wherever the parser might see more. A property test holds them to that.
"""

import polars as pl

_MAY_BE_NO_TEXT = r"^\s*(?:$|[\[{]|(?:null|false|[-0.]+)\s*$|\W{0,3}(?i:redacted))"
_MORE_THAN_A_TEXT = (
    r'"(?:tool_calls|function_call)"\s*:\s*(?:[^n\[\s]|\[\s*[^\]\s])|"response_?[iI]d"'
    r'|"message"(?s:.*)"message"|"finish_reason"(?s:.*)"finish_reason"'
)
_MAY_BE_CUT = r'truncated|edacted|EDACTED|"encrypted"'
_TEXT = pl.col("text")


def with_sole_answer(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Adds the `text` and the `id` of a `response_body` with one choice and nothing else."""
    body = pl.col("response_body")
    plain = pl.when(~body.str.contains(_MORE_THAN_A_TEXT)).then(body)
    rows = _with_text(rows, plain.str.json_path_match("$.choices[0].message.content"))
    # Most have their id first, where it is cheap to find.
    rows = rows.with_columns(
        id=pl.when(_TEXT.is_not_null()).then(body).str.extract(r'^\{\s*"id":\s*"([^"\\]+)"')
    )
    elsewhere = pl.when(_TEXT.is_not_null(), pl.col("id").is_null()).then(body)
    return rows.with_columns(
        id=pl.coalesce("id", elsewhere.str.json_path_match("$.id")).replace("", None)
    )


def with_last_message(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Adds the `text` that ends a whole `request_body`. Where that differs, the requests do."""
    body = pl.col("request_body")
    rows = rows.with_columns(
        whole=~body.str.contains(_MAY_BE_CUT), is_list=body.str.starts_with("[")
    )
    return _with_text(
        rows,
        pl.coalesce(
            pl.when("whole", ~pl.col("is_list"))
            .then(body)
            .str.json_path_match("$.messages[-1].content"),
            pl.when("whole", "is_list").then(body).str.json_path_match("$[-1].content"),
        ),
    )


def _with_text(rows: pl.LazyFrame, text: pl.Expr) -> pl.LazyFrame:
    rows = rows.with_columns(text=text)
    return rows.with_columns(text=pl.when(~_TEXT.str.contains(_MAY_BE_NO_TEXT)).then(_TEXT))
