"""A local server of files that behaves as badly as real ones do."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Dropping(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        content = server.files.get(self.path)
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) if server.ranges else 0
        if server.failures:
            return self.send_error(server.failures.pop())
        if content is None or start >= len(content):
            return self.send_error(404 if content is None else 416)
        self.send_response(206 if server.ranges else 200)
        if server.lengths:
            self.send_header("Content-Length", str(len(content) - start))
        self.end_headers()
        piece = content[start : start + server.drop_after]
        server.sent += len(piece)
        return self.wfile.write(piece)

    def log_message(self, *_):
        pass


@contextmanager
def serving(files, drop_after=4000):
    """Hangs up after so many bytes. Set `ranges`, `lengths` or a list of `failures` for more trouble."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Dropping) as server:
        vars(server).update(
            files=files, drop_after=drop_after, ranges=True, lengths=True, failures=[], sent=0
        )
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
