from unittest.mock import Mock

from opentelemetry.sdk.metrics.export import InMemoryMetricReader

from tray_app.api import otlp
from tray_app.service.features.meter.reading import first_reading


def test_the_metrics_name_the_conventions_that_they_follow(tray, monkeypatch):
    reader = InMemoryMetricReader()
    monkeypatch.setattr(otlp, "OTLPMetricExporter", Mock())
    monkeypatch.setattr(otlp, "PeriodicExportingMetricReader", lambda *_arguments: reader)
    tray.total()
    export = otlp.OtlpExport(tray.workspace(), "")
    tray.journal().call()
    tray.total()
    export.hear(first_reading(tray.workspace()))
    (scope,) = reader.get_metrics_data().resource_metrics[0].scope_metrics
    assert scope.schema_url == "https://opentelemetry.io/schemas/1.41.0"
    assert "gen_ai.client.token.usage" in [metric.name for metric in scope.metrics]
