"""The network between a machine and a real server, which a test can break in several ways."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class Relay:
    def __init__(self, target):
        self.target = urlsplit(target).netloc
        self.seen = []
        """The method, path, headers and body of each request."""
        self.before = lambda request: None
        """May give a status, headers and body to answer with, in the server's place."""
        self.after = lambda request: True
        """Runs once the server has answered. False loses the answer."""
        self._released = threading.Event()
        self._listener, self.port = None, 0
        self.up()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def up(self):
        self.before, self.after = lambda request: None, lambda request: True
        if not self._listener:
            self._listener = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
            self._listener.relay, self.port = self, self._listener.server_port
            threading.Thread(target=self._listener.serve_forever, args=[0.01], daemon=True).start()

    def down(self):
        if self._listener:
            self._listener.shutdown()
            self._listener.server_close()
            self._listener = None

    def hang(self):
        self.up()
        self.before = lambda request: self._released.wait() and (503, {}, b"")

    def lose_answers(self):
        self.after = lambda request: request.command == "GET"

    def close(self):
        self._released.set()
        self.down()

    def sent(self):
        """Everything that has left the machine."""
        return b"\n".join(path.encode() + body for _, path, _, body in self.seen)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        relay = self.server.relay
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        relay.seen.append((self.command, self.path, dict(self.headers), body))
        answer = relay.before(self)
        if not answer:
            upstream = http.client.HTTPConnection(relay.target, timeout=60)
            upstream.request(self.command, self.path, body, dict(self.headers))
            response = upstream.getresponse()
            answer = response.status, {}, response.read()
            upstream.close()
            if not relay.after(self):
                return
        status, headers, data = answer
        try:
            self.send_response(status)
            for name, value in {"Content-Length": len(data), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)
        except OSError:
            pass  # The client has given up, or has been killed.

    do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass
