"""What other programs get: the local API, Prometheus metrics, OTLP and the alert command."""
