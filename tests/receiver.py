"""An OTLP backend on loopback, which decodes the real protobuf."""

import gzip
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import grpc
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2_grpc
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

PROTOBUF = "application/x-protobuf"
ACCEPTED = (200, PROTOBUF, b"")


def plain(attributes):
    return {each.key: getattr(each.value, each.value.WhichOneof("value")) for each in attributes}


class Receiver:
    def __init__(self):
        self.batches = []
        self.asked = []  # the path and headers of each request
        self.replies = []  # for the next requests; None keeps one waiting
        self.closing = threading.Event()

    def take(self):
        """The spans since the last call."""
        batches, self.batches = self.batches, []
        return [
            SimpleNamespace(raw=span, attributes=plain(span.attributes), resource=plain(group.resource.attributes))
            for batch in batches
            for group in batch.resource_spans
            for scope in group.scope_spans
            for span in scope.spans
        ]

    @contextmanager
    def http(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                body = gzip.decompress(body) if self.headers["content-encoding"] == "gzip" else body
                receiver.asked.append((self.path, self.headers))
                reply = receiver.replies.pop(0) if receiver.replies else ACCEPTED
                if reply is None:
                    receiver.closing.wait()
                    return
                if reply == ACCEPTED:
                    receiver.batches.append(ExportTraceServiceRequest.FromString(body))
                self.send_response(reply[0])
                self.send_header("content-type", reply[1])
                self.end_headers()
                self.wfile.write(reply[2])

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.02,)).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                self.closing.set()
                server.shutdown()

    @contextmanager
    def grpc(self):
        def export(request, context):
            self.asked.append(("grpc", dict(context.invocation_metadata())))
            if self.replies:
                reply = self.replies.pop(0)
                return reply if isinstance(reply, ExportTraceServiceResponse) else context.abort(*reply)
            self.batches.append(request)
            return ExportTraceServiceResponse()

        server = grpc.server(ThreadPoolExecutor(1))
        trace_service_pb2_grpc.add_TraceServiceServicer_to_server(SimpleNamespace(Export=export), server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.stop(0).wait()
