"""Sending spans to the backend that the standard settings name."""

import logging
from collections.abc import Iterator
from itertools import islice
from logging.handlers import BufferingHandler
from urllib.parse import urlsplit

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter as HttpExporter
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from submetrics_ledger.errors import UserError
from submetrics_ledger.search import SHORT_ID
from submetrics_ledger.summary import local_period
from submetrics_ledger.words import counted

from .grpc_exporter import GrpcExporter
from .receipts import Receipt, Receipts
from .replies import CheckedSession, Reply
from .settings import setting

BATCH = 256
MOST_TOLD = 5


class Backend:
    def __init__(self) -> None:
        endpoint, protocol = setting("ENDPOINT"), setting("PROTOCOL") or "http/protobuf"
        if not endpoint:  # the exporters would fall back to a port of this machine
            raise UserError("set OTEL_EXPORTER_OTLP_ENDPOINT to your backend, such as http://localhost:4318")
        if protocol not in ("http/protobuf", "grpc"):
            raise UserError(f"OTEL_EXPORTER_OTLP_PROTOCOL is {protocol}, and must be http/protobuf or grpc")
        if protocol != "grpc" and not endpoint.lower().startswith(("http://", "https://")):
            raise UserError("OTEL_EXPORTER_OTLP_ENDPOINT must start with http:// or https://")
        self._reply = Reply()
        self._said = BufferingHandler(capacity=1000)  # an exporter gives its reasons only to its logger
        logging.getLogger("opentelemetry").addHandler(self._said)
        try:
            address = urlsplit(endpoint if "//" in endpoint else f"//{endpoint}")
            self.name = address.netloc.rpartition("@")[2]
            self.endpoint = self.name + address.path.rstrip("/").removesuffix("/v1/traces")  # however it is spelled
            self._exporter: SpanExporter = (
                GrpcExporter(self._reply) if protocol == "grpc" else HttpExporter(session=CheckedSession(self._reply))
            )
        except Exception as error:  # the exporters raise many kinds
            raise UserError(f"an OTEL_EXPORTER_OTLP setting has a mistake: {error}") from None

    def send(self, spans: Iterator[tuple[ReadableSpan, Receipt]], receipts: Receipts) -> int:
        """Return how many there were. It goes on past a batch whose data is refused, and stops at any other fault."""
        accepted, faults, reply = 0, [], self._reply
        try:
            while batch := list(islice(spans, BATCH)):
                reply.clear()
                result = self._exporter.export([span for span, _ in batch])
                if result is SpanExportResult.SUCCESS and not reply.fault:
                    accepted += len(batch)
                else:
                    fault = (reply.fault or " ".join(each.getMessage() for each in self._said.buffer[-1:])).rstrip(".")
                    faults.append(f"{fault}.{_described(batch) * reply.is_final}")
                    if not reply.is_final:
                        break
                    accepted += max(0, len(batch) - reply.rejected) * bool(reply.rejected)
                receipts.note(receipt for _, receipt in batch)
        finally:
            self._exporter.shutdown()
        if faults:
            more = f" There were {len(faults) - MOST_TOLD:,} more such batches." * (len(faults) > MOST_TOLD)
            told = " Then ".join([*faults[:-1][: MOST_TOLD - 1], faults[-1]])
            raise UserError(f"could not send to {self.name}: {told}{more} It accepted {counted(accepted, 'span')}.")
        return accepted


def _described(batch: list[tuple[ReadableSpan, Receipt]]) -> str:
    days = sorted(local_period("day", (span.end_time or 0) / 1e9) for span, _ in batch)
    sessions = list(dict.fromkeys(str((span.attributes or {}).get("session.id"))[:SHORT_ID] for span, _ in batch))
    whose = ", ".join(sessions[:MOST_TOLD]) + f" and {len(sessions) - MOST_TOLD} more" * (len(sessions) > MOST_TOLD)
    return (
        f" That was a batch of {counted(len(batch), 'span')}, of the sessions {whose}. --new does not send it again, "
        f"but --since {days[0]} --until {days[-1]} does."
    )
