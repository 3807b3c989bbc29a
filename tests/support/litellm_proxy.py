"""Send calls through the real LiteLLM proxy, and keep what each of its loggers writes.

    python litellm_proxy.py PROVIDER_URL FOLDER < calls.json

It is a program of its own because the proxy's settings are globals of the `litellm` package,
which other tests use too. Rows are made by LiteLLM's own code. Only their sending is left out.
"""

import json
import os
import sys
import time
from pathlib import Path

os.environ |= {
    "LITELLM_MODE": "PRODUCTION",  # Reads no .env file.
    "LITELLM_TELEMETRY_DISABLED": "true",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
}

import litellm
from fastapi.testclient import TestClient
from google.protobuf.json_format import MessageToDict
from litellm.integrations.clickhouse.clickhouse_spend_logger import spend_log_row_from_payload
from litellm.integrations.custom_logger import CustomLogger
from litellm.integrations.opentelemetry import OpenTelemetry, OpenTelemetryConfig
from litellm.proxy import proxy_server
from litellm.proxy.spend_tracking.spend_tracking_utils import get_logging_payload
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

MASTER_KEY = "sk-only-for-this-test-0123456789abcdef"


class Rows(CustomLogger):
    def __init__(self):
        super().__init__()
        self.written = []

    async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
        payload = kwargs["standard_logging_object"]
        rows = {
            "payload": payload,
            "clickhouse": spend_log_row_from_payload(payload, kwargs),
            "spend": get_logging_payload(kwargs, response_obj, start_time, end_time),
        }
        self.written.append({name: json.dumps(row, default=str) for name, row in rows.items()})


def config_for(provider):
    deployments = {
        "gpt": {"model": "openai/gpt-4o-mini", "api_base": f"{provider}/v1"},
        "claude": {"model": "anthropic/claude-sonnet-4-5", "api_base": provider},
    }
    return {
        "model_list": [
            {"model_name": name, "litellm_params": each | {"api_key": "none"}}
            for name, each in deployments.items()
        ],
        "litellm_settings": {"cache": True, "cache_params": {"type": "local"}},
        "general_settings": {"master_key": MASTER_KEY, "store_prompts_in_spend_logs": True},
    }


def wait_for(condition):
    """The proxy logs a call, and stores its answer, after it has replied."""
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "The proxy logged nothing."
        time.sleep(0.01)


def main(provider, folder):
    (folder / "config.yaml").write_text(json.dumps(config_for(provider)))
    os.environ["CONFIG_FILE_PATH"] = str(folder / "config.yaml")
    rows, spans = Rows(), InMemorySpanExporter()

    def is_logged(count):
        traced = [span for span in spans.get_finished_spans() if span.name == "litellm_request"]
        return len(rows.written) == len(traced) == count

    with TestClient(proxy_server.app, headers={"Authorization": f"Bearer {MASTER_KEY}"}) as client:
        litellm.callbacks += [rows, OpenTelemetry(OpenTelemetryConfig(exporter=spans))]
        stored = litellm.cache.cache.cache_dict
        for name, case in json.load(sys.stdin).items():
            proxy_server.general_settings["spend_logs_prompt_storage"] = case.get("storage")
            for count, body in enumerate(case["bodies"], 1):
                entries = len(stored)
                reply = client.post(case["route"], json=body)
                assert reply.status_code == 200, reply.text
                wait_for(lambda count=count: is_logged(count))
                if not json.loads(rows.written[-1]["payload"])["cache_hit"]:
                    wait_for(lambda entries=entries: len(stored) > entries)
            for logger in rows.written[0]:
                lines = [each[logger] for each in rows.written]
                (folder / f"{name}.{logger}.jsonl").write_text("\n".join(lines))
            batch = MessageToDict(encode_spans(spans.get_finished_spans()))
            (folder / f"{name}.otlp.jsonl").write_text(json.dumps(batch))
            rows.written.clear()
            spans.clear()
        (folder / "stored-keys.json").write_text(json.dumps(list(stored)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
