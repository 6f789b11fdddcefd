"""OpenTelemetry's standard variables."""

import os


def setting(name: str) -> str:
    own, general = (os.environ.get(f"OTEL_EXPORTER_OTLP_{each}", "") for each in (f"TRACES_{name}", name))
    return (own or general).strip()
