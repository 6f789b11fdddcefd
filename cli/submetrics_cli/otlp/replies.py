"""Reading a backend's replies over HTTP. The exporter takes a redirect or a partial rejection for success."""

from typing import Any

import requests
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from ..terminal import counted

MAX_QUOTED = 300


class CheckedSession(requests.Session):
    fault: str | None = None  # of the latest request

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        try:
            response = super().send(request, **options)
        except requests.Timeout:
            self.fault = "it did not answer in time. OTEL_EXPORTER_OTLP_TIMEOUT sets the seconds"
            raise
        except requests.RequestException as error:
            self.fault = f"the connection failed: {_first_cause(error)!r}"[:MAX_QUOTED]
            raise
        self.fault = _fault(response)
        return response


def _fault(response: requests.Response) -> str | None:
    kind = response.headers.get("content-type", "")
    if response.status_code >= 300 or "html" in kind:
        said = "with a web page" if "html" in kind else response.text[:MAX_QUOTED]
        return f"it answered {response.status_code} {response.reason} {said}".strip()
    try:
        partial = ExportTraceServiceResponse.FromString(response.content if "protobuf" in kind else b"").partial_success
    except DecodeError:
        return "its answer is not OTLP"
    if partial.rejected_spans:
        return f"it rejected {counted(partial.rejected_spans, 'span')}: {partial.error_message[:MAX_QUOTED]}"
    return None


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.__context__) if error.__context__ else error
