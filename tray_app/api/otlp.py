"""Exports each recorded call as OpenTelemetry GenAI client metrics, over OTLP/HTTP."""

import threading

from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource

from tray_app import __version__
from tray_app.domain.entry import Entry, Flag
from tray_app.domain.usage import Route
from tray_app.ledger.read import prices, recent
from tray_app.service.features.meter.reading import Reading
from tray_app.service.workspace import Workspace

EXPORT_EVERY_MS, TIMEOUT_S, AT_ONCE = 10_000, 5, 5000
# The release whose names these are. Later conventions rename all three metrics.
CONVENTIONS = "https://opentelemetry.io/schemas/1.41.0"
# The buckets that the conventions advise.
TOKEN_BUCKETS = [4.0**n for n in range(14)]
SECONDS_BUCKETS = [0.01 * 2**n for n in range(14)]
PROVIDER_NAMES = {
    "openai-api": "openai",
    "openai-codex": "openai",
    "gemini": "gcp.gemini",
    "vertex": "gcp.vertex_ai",
    "bedrock": "aws.bedrock",
    "azure-foundry": "azure.ai.openai",
    "xai": "x_ai",
}


class OtlpExport:
    """Recording is in memory. The SDK sends from its own thread, and delays nothing."""

    def __init__(self, workspace: Workspace, endpoint: str) -> None:
        self._workspace = workspace
        url = endpoint if endpoint.endswith("/v1/metrics") else f"{endpoint.rstrip('/')}/v1/metrics"
        reader = PeriodicExportingMetricReader(
            OTLPMetricExporter(url, timeout=TIMEOUT_S), EXPORT_EVERY_MS
        )
        resource = Resource.create({"service.name": "hermes-tray", "service.version": __version__})
        self._provider = MeterProvider([reader], resource, shutdown_on_exit=False)
        meter = self._provider.get_meter("hermes-tray", __version__, schema_url=CONVENTIONS)
        histogram = meter.create_histogram
        self._tokens, self._duration, self._first_chunk = (
            histogram(f"gen_ai.client.{name}", unit, explicit_bucket_boundaries_advisory=buckets)
            for name, unit, buckets in (
                ("token.usage", "{token}", TOKEN_BUCKETS),
                ("operation.duration", "s", SECONDS_BUCKETS),
                ("operation.time_to_first_chunk", "s", SECONDS_BUCKETS),
            )
        )
        _no_calls, self._last_id = recent.calls_after(workspace.ledger.db, None, 0)

    def hear(self, reading: Reading) -> None:
        db, before = self._workspace.ledger.db, -1
        while before != self._last_id:
            before = self._last_id
            calls, self._last_id = recent.calls_after(db, before, AT_ONCE)
            routes = prices.routes(db) if calls else {}
            for call in calls:
                self._record(call, routes[call.route])

    def close(self) -> None:
        last_export = threading.Thread(target=self._provider.shutdown, daemon=True)
        last_export.start()
        last_export.join(1)

    def _record(self, call: Entry, route: Route) -> None:
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": PROVIDER_NAMES.get(route.provider, route.provider),
            "gen_ai.request.model": route.model,
        }
        if call.flags & Flag.FAILED:
            attributes["error.type"] = str(call.request.http_status or "_OTHER")
        elif not call.flags & Flag.NO_USAGE:
            for kind, count in (
                ("input", call.usage.prompt_tokens),
                ("output", call.usage.output_tokens),
            ):
                self._tokens.record(count, {**attributes, "gen_ai.token.type": kind})
        for metric, milliseconds in (
            (self._duration, call.timing.duration_ms),
            (self._first_chunk, call.timing.ttft_ms),
        ):
            if milliseconds is not None:
                metric.record(milliseconds / 1000, attributes)
