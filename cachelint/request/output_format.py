"""The form that a request asks its answer to take, in any provider's spelling."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from cachelint.request.content import as_list, value_at
from cachelint.request.decoding import NOT_JSON, load

FORMAT_SETTINGS = (
    *("tools", "tool_choice", "functions", "function_call", "toolConfig"),
    *("response_format", "response_mime_type", "response_schema", "response_json_schema"),
    *("output_format", "guided_json"),
)
_ANSWER_SCHEMAS = (
    ("response_format", "json_schema", "schema"),
    ("response_format", "schema"),
    ("response_json_schema",),
    ("response_schema",),
    ("output_format", "schema"),
    ("output_config", "format", "schema"),
    ("outputConfig", "textFormat", "structure", "jsonSchema", "schema"),
    ("guided_json",),
    ("structured_outputs", "json"),
    ("nvext", "guided_json"),
    ("json_schema",),
)
_TOOL_HOLDERS = (
    *("function", "custom", "toolSpec", "tools"),
    *("functionDeclarations", "function_declarations"),
)
_TOOL_LISTS = ("tools", "functions", "toolconfig", "mcp_servers")
_TOOL_SCHEMAS = (
    ("parameters",),
    ("input_schema",),
    ("inputSchema", "json"),
    ("parametersJsonSchema",),
    ("parameters_json_schema",),
)


class OutputFormat(NamedTuple):
    is_json: bool
    schema: Any
    tools: dict[str, Any]
    """The schema of each tool's arguments, by its name. Empty if the log shows no tools."""
    must_call: bool
    may_call: set[str] | None
    """The tools that the tool choice leaves. `None` for all."""


def output_format(settings: dict[str, Any]) -> OutputFormat:
    if isinstance(extra := settings.get("extra_body"), dict):
        settings = extra | settings
    schema = _first(settings, _ANSWER_SCHEMAS)
    asked = settings.get("response_format")
    if schema is None and value_at(asked, "type") in ("object", "array"):
        schema = asked  # Ollama's `format` is the schema itself.
    is_json = (
        schema is not None
        or asked == "json"
        or value_at(asked, "type") in ("json_object", "json_schema")
        or settings.get("response_mime_type") == "application/json"
    )
    offered = [settings.get("tools"), settings.get("functions"), settings.get("toolConfig")]
    return OutputFormat(is_json, schema, dict(_tools(offered)), *_tool_choice(settings))


def offers_tools(settings: dict[str, Any]) -> bool:
    """In any spelling, also one whose tools cannot be read."""
    if isinstance(extra := settings.get("extra_body"), dict):
        settings = extra | settings
    return any(name.lower().endswith(_TOOL_LISTS) for name in settings)


def _tools(tools: Any) -> Iterator[tuple[str, Any]]:
    for tool in as_list(tools):
        if isinstance(tool, list):
            yield from _tools(tool)
        elif isinstance(tool, dict):
            if isinstance(tool.get("name"), str):
                yield tool["name"], _first(tool, _TOOL_SCHEMAS)
            for holder in _TOOL_HOLDERS:
                yield from _tools(tool.get(holder))


def _tool_choice(settings: dict[str, Any]) -> tuple[bool, set[str] | None]:
    """Whether a tool must be called, and which may be."""
    config = settings.get("toolConfig")
    choice = (
        settings.get("tool_choice")
        or settings.get("function_call")
        or value_at(config, "toolChoice")
        or value_at(config, "functionCallingConfig")
        or value_at(config, "function_calling_config")
    )
    if name := _first(choice, (("name",), ("function", "name"), ("tool", "name"))):
        return True, {str(name)}
    mode = (
        choice if isinstance(choice, str) else value_at(choice, "mode") or value_at(choice, "type")
    )
    mode = str(mode or "auto").lower()
    if mode == "none":
        return False, set()
    return mode in ("required", "any") or value_at(choice, "any") is not None, None


def _first(value: Any, paths: tuple[tuple[str, ...], ...]) -> Any:
    for path in paths:
        if (found := value_at(value, *path)) is not None:
            is_json_text = isinstance(found, str) and load(found) is not NOT_JSON
            return load(found) if is_json_text else found
    return None
