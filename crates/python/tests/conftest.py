"""The installed package is tested, with the default models and with a server that follows a script."""

import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import nearside
import pytest


class Scripted(ThreadingHTTPServer):
    """Sends the deltas that `script` makes of a request. After a `None`, it waits for the client to hang up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = lambda request: [{"content": "Yes."}]
        self.requests, self.hang_ups = queue.Queue(), queue.Queue()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.put(request)
        deltas = self.server.script(request)
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for delta in deltas:
            if delta is None:
                self.server.hang_ups.put(self.rfile.read(1))
                return
            self.wfile.write(f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode())
        self.wfile.write(b'data: {"choices": [{"delta": {}, "finish_reason": "stop"}]}\n\ndata: [DONE]\n\n')

    def log_message(self, *_):
        pass


@pytest.fixture
def cloud():
    with Scripted() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def config(cloud, tmp_path):
    path = tmp_path / "config.toml"
    url = f"http://127.0.0.1:{cloud.server_port}"
    path.write_text(f"builtin = false\n[providers.far]\nkind = 'openai'\nbase_url = '{url}'\nmodel = 'm'\n")
    return path


@pytest.fixture
def engine(config):
    with nearside.Engine(config) as engine:
        yield engine
