"""An SMTP server that refuses nobody@, and files every other message in sent/."""

import pathlib
import socketserver
import sys
import uuid


class Sink(socketserver.StreamRequestHandler):
    def say(self, text):
        self.wfile.write(text.encode() + b"\r\n")

    def handle(self):
        self.say("220 sink")
        for line in map(bytes.upper, self.rfile):
            if line.startswith(b"QUIT"):
                return self.say("221 bye")
            if line.startswith(b"DATA"):
                self.say("354 go on")
                pathlib.Path(f"sent/{uuid.uuid4()}").write_bytes(b"".join(iter(self.rfile.__next__, b".\r\n")))
            self.say("550 5.1.1 No such user" if line.startswith(b"RCPT TO:<NOBODY@") else "250 ok")


socketserver.ThreadingTCPServer.allow_reuse_address = True
socketserver.ThreadingTCPServer(("127.0.0.1", int(sys.argv[1])), Sink).serve_forever()
