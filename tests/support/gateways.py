"""A log of the standard columns, rewritten as each gateway would have written it."""

import json
from datetime import timedelta
from uuid import NAMESPACE_OID, UUID, uuid5

import polars as pl

from tests.support.shapes import parts

ZERO_UUID = str(UUID(int=0))
MAP = "Map(LowCardinality(String), String)"


class Call:
    def __init__(self, row, origin):
        self.row, self.origin = row, origin
        self.id, self.time, self.model = row["request_id"], row["timestamp"], row["model"]
        self.hit, self.tenant, self.cost = row["cache_hit"], row["tenant"], row["cost_usd"]
        self.request, self.response = (
            json.loads(row["request_body"]),
            json.loads(row["response_body"]),
        )
        self.messages, self.message = (
            self.request["messages"],
            self.response["choices"][0]["message"],
        )
        self.system, self.question, self.answer, self.response_id = parts(row)
        self.litellm_id = self.response_id + f"_cache_hit{self.time.timestamp()}" * self.hit
        self.end = self.time + timedelta(seconds=1)


def litellm_spend_logs(call):
    return {
        "request_id": call.litellm_id,
        "startTime": call.time,
        "endTime": call.end,
        "cache_hit": "True" if call.hit else "None",
        "spend": call.cost,
        "messages": "{}",
        "proxy_server_request": call.request | {"metadata": {"trace_id": call.id}},
        "response": call.response,
        "model": "deployment",
        "model_group": call.model,
        "team_id": call.tenant,
        "call_type": "acompletion",
    }


def litellm_payload(call):
    settings = {} if call.hit else {"temperature": 0.3}
    return {
        "id": call.litellm_id,
        "startTime": call.time.timestamp(),
        "endTime": call.end.timestamp(),
        "cache_hit": call.hit or None,
        "response_cost": call.cost,
        "call_type": "completion",
        "messages": call.messages,
        "model_parameters": settings,
        "response": call.response,
        "model": call.model,
        "model_group": "",
        "metadata": {"user_api_key_team_id": call.tenant},
    }


def litellm_clickhouse(call):
    return {
        "request_id": call.litellm_id,
        "response_id": call.response_id,
        "start_time": call.time,
        "end_time": call.end,
        "cache_hit": call.hit,
        "spend": call.cost,
        "messages": call.messages,
        "response": call.response,
        "model": call.model,
        "team_id": call.tenant,
        "cache_read_tokens": 512,
    }


def helicone(call):
    return {
        "request_id": str(uuid5(NAMESPACE_OID, call.id)),
        "request_created_at": call.time,
        "cache_reference_id": str(uuid5(NAMESPACE_OID, call.origin["request_id"]))
        if call.hit
        else ZERO_UUID,
        "request_body": json.loads(call.origin["request_body"]),
        "response_body": call.response,
        "model": call.model,
        "organization_id": call.tenant,
        "user_id": "undefined",
        "cost": round(call.cost * 1e9),
        "status": 200,
        "updated_at": call.end,
        "response_id": str(uuid5(NAMESPACE_OID, f"own {call.id}")),
    }


def _langfuse(call):
    metadata = {
        "cache_hit": json.dumps(call.hit),
        "response_id": call.response_id,
        "user_api_key_team_id": call.tenant,
    }
    return metadata, {
        "trace_id": call.id,
        "project_id": "project",
        "type": "GENERATION",
        "start_time": call.time,
        "provided_model_name": call.model,
        "input": {"messages": call.messages},
        "output": call.message,
        "total_cost": call.cost,
        "event_ts": call.end,
        "is_deleted": 0,
    }


def langfuse(call):
    metadata, row = _langfuse(call)
    return row | {"id": call.id, "metadata": metadata}


def langfuse_events(call):
    metadata, row = _langfuse(call)
    return row | {
        "span_id": call.id,
        "metadata_names": list(metadata),
        "metadata_values": list(metadata.values()),
    }


def langfuse_export(call):
    row = langfuse(call)
    del row["event_ts"], row["is_deleted"]
    return row | {"start_time": f"{call.time:%Y-%m-%d %H:%M:%S.%f}"}


def tensorzero(call):
    clock = f"{round(call.time.timestamp() * 1000):012x}"
    return {
        "id": str(UUID(f"{clock}7{uuid5(NAMESPACE_OID, call.id).hex[13:]}")),
        "inference_id": call.id,
        "cached": call.hit,
        "model_name": call.model,
        "model_provider_name": "provider",
        "system": call.system,
        "cost": call.cost,
        "output": [{"type": "text", "text": call.answer}],
        "input_messages": [{"role": "user", "content": [{"type": "text", "text": call.question}]}],
        "raw_request": call.origin["request_body"],
        "raw_response": call.response,
    }


def bifrost(call):
    return {
        "id": call.id,
        "timestamp": call.time,
        "model": call.model,
        "provider": "provider",
        "cache_debug": {"cache_hit": call.hit, "cache_id": call.response_id},
        "status": "success",
        "input_history": call.messages,
        "output_message": call.message,
        "customer_id": call.tenant,
        "cost": call.cost,
        "cached_read_tokens": 512,
        "object_type": "chat.completion",
    }


def portkey(call):
    return {
        "id": call.id,
        "created_at": call.time,
        "ai_model": call.model,
        "ai_org": "provider",
        "cache_status": "SEMANTIC HIT" if call.hit else "SEMANTIC MISS",
        "cost": call.cost * 100,
        "request": {"body": call.request},
        "response": {"body": call.response},
        "is_success": 1.0,
    }


def kong(call):
    proxy = {
        "meta": {"request_model": call.model},
        "usage": {"cost": call.cost},
        "cache": {"cache_status": "Hit" if call.hit else "Miss"},
        "payload": {"request": call.row["request_body"], "response": call.row["response_body"]},
    }
    started = round(call.time.timestamp() * 1000)
    return {
        "ai": {"proxy": proxy},
        "started_at": started,
        "request": {"id": call.id},
        "response": {"status": 200},
    }


def cloudflare(call):
    return {
        "id": call.id,
        "created_at": call.time,
        "model": call.model,
        "cached": call.hit,
        "tokens_in": 10,
        "success": True,
        "cost": call.cost,
        "request_head": call.row["request_body"],
        "request_head_complete": True,
        "response_head": call.row["response_body"],
    }


def opentelemetry(call):
    def text(content):
        return [{"type": "text", "content": content}]

    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": call.model,
        "gen_ai.response.id": call.litellm_id,
        "gen_ai.system_instructions": json.dumps(text(call.system)) if call.system else "",
        "gen_ai.input.messages": json.dumps([{"role": "user", "parts": text(call.question)}]),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": text(call.answer)}]),
        "litellm.cache_hit": json.dumps(call.hit),
    }
    return {
        "Timestamp": call.time,
        "TraceId": call.id,
        "SpanId": call.id,
        "SpanAttributes": attributes,
        "StatusCode": "Unset",
    }


GATEWAYS = {
    litellm_spend_logs: ("LiteLLM spend logs", {}),
    litellm_payload: ("LiteLLM standard logging payload", {}),
    litellm_clickhouse: ("LiteLLM ClickHouse table", {"model": "LowCardinality(String)"}),
    helicone: ("Helicone", dict.fromkeys(("request_id", "cache_reference_id"), "UUID")),
    langfuse: ("Langfuse observations", {"metadata": MAP, "total_cost": "Nullable(Decimal64(12))"}),
    langfuse_events: (
        "Langfuse events",
        dict.fromkeys(("metadata_names", "metadata_values"), "Array(String)"),
    ),
    langfuse_export: ("Langfuse observations", {}),
    tensorzero: ("TensorZero", {"id": "UUID"}),
    bifrost: ("Bifrost", {}),
    portkey: ("Portkey", {}),
    kong: ("Kong AI Gateway", {}),
    cloudflare: ("Cloudflare AI Gateway", {}),
    opentelemetry: ("OpenTelemetry spans", {"SpanAttributes": MAP}),
}
"""Each one's name in the output, and the types of its ClickHouse table that are not plain."""


def rewritten(log, gateway):
    origins = {}
    return [
        gateway(Call(row, origins.setdefault(parts(row)[3], row)))
        for row in log.sort("timestamp").iter_rows(named=True)
    ]


def as_table(records, types=()):
    """Nested values are JSON text, except in the columns of `types`."""
    return pl.DataFrame(
        [
            {
                name: json.dumps(value)
                if isinstance(value, dict | list) and name not in types
                else value
                for name, value in record.items()
            }
            for record in records
        ],
        infer_schema_length=None,
    )


def as_lines(records):
    return "\n".join(json.dumps(record, default=str) for record in records)
