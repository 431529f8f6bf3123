"""usage: serve.py FOLDER [stall]. Serves a folder on a free port of 127.0.0.1, which it prints."""
import http.server
import os
import sys
import threading


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if "stall" in sys.argv[2:]:
            threading.Event().wait()
        super().do_GET()


os.chdir(sys.argv[1])
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
