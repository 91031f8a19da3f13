"""A loopback server with OpenML's routes, and the faults that real servers have."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAMESPACE = 'xmlns:oml="http://openml.org/openml"'
PAGES = {
    "error page": (b"<html><body>Down for maintenance</body></html>", 503),
    "broken page": (b"<html><body>Bad gateway<hr></body>", 502),
    "login page": (b"<html><body>Log in to this network</body></html>", 200),
    "gone": (b"Not Found", 404),
    "empty": (b"", 200),
    "part": (b"@relation", 206),
}
CODES = {"busy": (107, "Database connection error"), "private": (112, "No access granted")}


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
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def describe(self, number, content):
        server = self.server
        fields = {"id": number, "name": "served", "version": 1, "format": "ARFF", "url": f"{server.url}/file/{number}"}
        fields |= {"md5_checksum": hashlib.md5(content).hexdigest(), "default_target_attribute": "class"}
        fields |= {"parquet_url": f"{server.url}/parquet/{number}"} if server.parquet else {}
        fields |= server.described
        pairs = [(key, item) for key, value in fields.items() for item in (value if type(value) is list else [value])]
        inner = "".join(f"<oml:{key}>{value}</oml:{key}>" for key, value in pairs)
        return f"<oml:data_set_description {NAMESPACE}>{inner}</oml:data_set_description>".encode()

    def do_GET(self):
        server, (route, number) = self.server, self.path.split("/")[-2:]
        server.requests.append(route)
        content, fault = server.files.get(int(number)), (server.faults.get(route) or [None]).pop(0)
        if content is None or fault in CODES:
            error = "<oml:code>{}</oml:code><oml:message>{}</oml:message>".format(*CODES.get(fault, (111, "Unknown")))
            return self.reply(f"<oml:error {NAMESPACE}>{error}</oml:error>".encode(), 412)
        body = {"data": self.describe(number, content), "file": content, "parquet": server.parquet}[route]
        if fault in PAGES:
            return self.reply(*PAGES[fault])
        if fault in ("dropped", "silent midway"):
            self.reply(body[:100], length=len(body))
        if fault in ("silent", "silent midway"):
            server.closing.wait(20)
        elif fault != "dropped":
            self.reply(body[: len(body) // 2] if fault == "cut off" else body)
        return None


class OpenML(ThreadingHTTPServer):
    """``faults`` has for each route what its next requests meet."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.parquet, self.described, self.faults = {}, None, {}, {}
        self.headers, self.requests, self.closing = {}, [], threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/api/v1/xml"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
