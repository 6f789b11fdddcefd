"""Reading a backend's replies. The exporters take a redirect or a partial rejection for success."""

from typing import Any

import requests
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from submetrics_ledger.words import counted

MAX_QUOTED = 300
BAD_DATA = (400, 413, 422)


class Reply:
    """The latest."""

    fault: str | None = None
    rejected = 0  # spans, of a request that was otherwise accepted
    is_final = False  # the fault is in the data, so the specification forbids sending it again

    def clear(self) -> None:
        self.fault, self.rejected, self.is_final = None, 0, False

    def note(self, answer: ExportTraceServiceResponse) -> None:
        rejected, words = answer.partial_success.rejected_spans, answer.partial_success.error_message[:MAX_QUOTED]
        self.rejected, self.is_final = rejected, bool(rejected)
        self.fault = f"it rejected {counted(rejected, 'span')}: {words}" if rejected else None


class CheckedSession(requests.Session):
    def __init__(self, reply: Reply) -> None:
        super().__init__()
        self._reply = reply

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        try:
            response = super().send(request, **options)
        except requests.Timeout:
            self._reply.fault = "it did not answer in time. OTEL_EXPORTER_OTLP_TIMEOUT sets the seconds"
            raise
        except requests.RequestException as error:
            self._reply.fault = f"the connection failed: {_first_cause(error)!r}"[:MAX_QUOTED]
            raise
        self._read(response)
        return response

    def _read(self, response: requests.Response) -> None:
        kind, answer = response.headers.get("content-type", ""), ExportTraceServiceResponse()
        if response.status_code >= 300 or "html" in kind:
            said = "with a web page" if "html" in kind else response.text[:MAX_QUOTED]
            self._reply.fault = f"it answered {response.status_code} {response.reason} {said}".strip()
            self._reply.is_final = response.status_code in BAD_DATA and "html" not in kind
            return
        try:
            if "protobuf" in kind:
                answer.ParseFromString(response.content)
            elif response.text.lstrip().startswith("{"):
                json_format.Parse(response.text, answer, ignore_unknown_fields=True)
        except (DecodeError, json_format.ParseError):
            self._reply.fault = "its answer is not OTLP"
        else:
            self._reply.note(answer)


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.__context__) if error.__context__ else error
