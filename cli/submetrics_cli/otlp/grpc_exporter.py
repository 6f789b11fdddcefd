"""Sending spans over gRPC. The library's own exporter discards the reply, which says what was rejected."""

import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import grpc  # type: ignore[import-untyped]
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.trace.v1.trace_service_pb2_grpc import TraceServiceStub
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult
from opentelemetry.util.re import parse_env_headers

from .replies import MAX_QUOTED, Reply
from .settings import setting

COMPRESSIONS = {
    "": grpc.Compression.NoCompression,
    "none": grpc.Compression.NoCompression,
    "gzip": grpc.Compression.Gzip,
}
PASSING = (
    "CANCELLED",
    "DEADLINE_EXCEEDED",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNAVAILABLE",
    "DATA_LOSS",
)  # by the specification


class GrpcExporter(SpanExporter):
    def __init__(self, reply: Reply) -> None:
        address, compression = urlsplit(setting("ENDPOINT")), COMPRESSIONS[setting("COMPRESSION").lower()]
        target, insecure = address.netloc or setting("ENDPOINT"), setting("INSECURE").lower()
        if address.scheme != "https" and (insecure == "true" or (not insecure and address.scheme == "http")):
            self._channel = grpc.insecure_channel(target, compression=compression)
        else:
            paths = map(setting, ("CERTIFICATE", "CLIENT_KEY", "CLIENT_CERTIFICATE"))
            credentials = grpc.ssl_channel_credentials(*(Path(each).read_bytes() if each else None for each in paths))
            self._channel = grpc.secure_channel(target, credentials, compression=compression)
        self._reply, self._timeout_s = reply, float(setting("TIMEOUT") or 10)
        self._headers = tuple(parse_env_headers(setting("HEADERS"), liberal=True).items())

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        service = TraceServiceStub(self._channel)  # type: ignore[no-untyped-call]
        deadline, pause_s = time.monotonic() + self._timeout_s, 1
        while True:
            try:
                self._reply.note(service.Export(encode_spans(spans), deadline - time.monotonic(), self._headers))
                return SpanExportResult.SUCCESS
            except grpc.RpcError as error:
                self._reply.fault = f"{error.code().name}: {error.details()}"[:MAX_QUOTED]
                self._reply.is_final = error.code() is grpc.StatusCode.INVALID_ARGUMENT
                if error.code().name not in PASSING or time.monotonic() + pause_s > deadline:
                    return SpanExportResult.FAILURE
            time.sleep(pause_s)
            pause_s *= 2

    def shutdown(self) -> None:
        self._channel.close()
