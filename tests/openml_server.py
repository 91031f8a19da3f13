"""A loopback server with OpenML's two routes, and the faults that real servers have."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAMESPACE = 'xmlns:oml="http://openml.org/openml"'


def as_arff(frame, sparse=False):
    *features, label = frame.columns
    lines = ["@relation served", *(f"@attribute {name} numeric" for name in features)]
    lines += [f"@attribute {label} {{{','.join(sorted(set(frame[label])))}}}", "@data"]
    for row in frame.itertuples(index=False):
        cells = [f"{i} {value}" for i, value in enumerate(row) if value != 0] if sparse else map(str, row)
        lines.append(("{%s}" if sparse else "%s") % ",".join(cells))
    return "\n".join([*lines, ""]).encode()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, body, status=200, length=None):
        self.send_response(status)
        self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        server, (route, number) = self.server, self.path.split("/")[-2:]
        server.requests.append(self.path)
        content, fault = server.files.get(int(number)), server.fault
        if fault == f"stall on {route}":
            server.closing.wait(20)
        elif fault == "error page":
            self.reply(b"<html><body>Down for maintenance</body></html>", 503)
        elif content is None:
            error = "<oml:code>111</oml:code><oml:message>Unknown dataset</oml:message>"
            self.reply(f"<oml:error {NAMESPACE}>{error}</oml:error>".encode(), 412)
        elif route == "data":
            fields = {
                "id": number,
                "name": "served",
                "version": 1,
                "format": "ARFF",
                "url": f"{server.url}/file/{number}",
                "md5_checksum": "0" * 32 if fault == "wrong checksum" else hashlib.md5(content).hexdigest(),
                "default_target_attribute": "class",
            }
            inner = "".join(f"<oml:{key}>{value}</oml:{key}>" for key, value in fields.items())
            self.reply(f"<oml:data_set_description {NAMESPACE}>{inner}</oml:data_set_description>".encode())
        elif fault in ("dropped connection", "dropped once"):
            server.fault = None if fault == "dropped once" else fault
            self.reply(content[:100], length=len(content))
        else:
            self.reply(content[: content.index(b"\n", len(content) // 2)] if fault == "cut-off file" else content)


class OpenML(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.requests, self.fault, self.closing = {}, [], None, threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/api/v1/xml"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
