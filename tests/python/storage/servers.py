"""Servers for the tests of storage. All of them listen on loopback only.

nginx and SeaweedFS each get a network namespace of their own, and are reached by a Unix socket.
"""

import contextlib
import http.client
import json
import os
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
import time
import zlib
from pathlib import Path

KEY_ID, SECRET = "MADEUPKEYID", "made/up+secret"
ISOLATED = [
    "unshare",
    "--map-root-user",
    "--net",
    "sh",
    "-c",
    'ip link set lo up && exec "$@"',
    "-",
]
SEARCHED = [os.environ["PATH"], "/usr/sbin", str(Path(__file__).parents[3] / ".venv/seaweedfs/bin")]

NGINX = """
daemon off; master_process off; user root; pid {home}/pid; error_log {home}/errors;
events {{ worker_connections 512; }}
http {{
  access_log off; keepalive_requests 1000000;
  client_body_temp_path {home}; proxy_temp_path {home}; fastcgi_temp_path {home};
  uwsgi_temp_path {home}; scgi_temp_path {home};
  server {{
    listen unix:{home}/http; listen unix:{home}/https ssl;
    ssl_certificate {home}/certificate.pem; ssl_certificate_key {home}/key.pem;
    root {root};
    location /no-ranges/ {{ alias {root}/; max_ranges 0; }}
    location /to-http/ {{ return 302 http://127.0.0.1:1/; }}
  }}
}}
"""


class UnavailableError(Exception):
    """A server cannot run on this machine."""


def connect(path):
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(str(path))
    except OSError:
        connection.close()
        raise
    return connection


class UnixConnection(http.client.HTTPConnection):
    def connect(self):
        self.sock = connect(self.path)

    @classmethod
    def to(cls, path):
        connection = cls("localhost")
        connection.path = path
        return connection


def _program(name):
    found = shutil.which(name, path=os.pathsep.join(SEARCHED))
    if found is None:
        raise UnavailableError(f"{name} is not installed")
    return found


@contextlib.contextmanager
def _running(command, path):
    environment = {"PATH": os.pathsep.join(SEARCHED), "HOME": str(path.parent)}
    if subprocess.run([*ISOLATED, "true"], env=environment, capture_output=True).returncode:
        raise UnavailableError("no network namespace can be made")
    log = path.parent / "log"
    path.unlink(missing_ok=True)  # of an earlier run
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*ISOLATED, *command], env=environment, cwd=path.parent, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 90
        while not path.exists():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)
        yield path
    finally:
        process.kill()
        process.wait()


def nginx(home, root):
    """Serves `root` on the sockets `home/http` and `home/https`, with a certificate of its own."""
    command = [_program("nginx"), "-e", f"{home}/errors", "-c", f"{home}/nginx.conf"]
    certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    certify += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    subprocess.run(
        [_program("openssl"), *certify.split()], cwd=home, check=True, capture_output=True
    )
    (home / "nginx.conf").write_text(NGINX.format(home=home, root=root))
    return _running(command, home / "https")


@contextlib.contextmanager
def seaweedfs(home):
    """An S3 server that checks signatures, on the socket `home/s3`."""
    keys = [{"accessKey": KEY_ID, "secretKey": SECRET}]
    user = {"name": "test", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (home / "users.json").write_text(json.dumps({"identities": [user]}))
    # Its parts talk through sockets in /tmp that are named after their ports, and which the network
    # namespace does not hide. So each server needs other ports, and keeps them when it restarts.
    first = 2000 + 4 * (zlib.crc32(bytes(home)) % 1500)
    ports = {part: first + i for i, part in enumerate(("master", "volume", "filer", "s3"))}
    options = f"""server -dir={home} -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false
        -master.electionTimeout=200ms -master.heartbeatInterval=50ms -master.volumeSizeLimitMB=1000
        -volume.max=20 -volume.minFreeSpace=0 -filer.localSocket={home}/filer
        -s3 -s3.config={home}/users.json -s3.localSocket={home}/s3"""
    numbers = [f"-{part}.port={port}" for part, port in ports.items()]
    try:
        with _running([_program("weed"), *options.split(), *numbers], home / "s3") as path:
            yield path
    finally:
        for part, port in ports.items():
            Path(f"/tmp/seaweedfs-{part}-grpc-{port + 10000}.sock").unlink(missing_ok=True)


def upload(endpoint, bucket, objects):
    """With botocore, so that what signs the uploads is not what is tested."""
    import botocore.session

    client = botocore.session.Session().create_client(
        "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id=KEY_ID,
        aws_secret_access_key=SECRET,
    )  # fmt: skip
    with contextlib.suppress(client.exceptions.BucketAlreadyExists):
        client.create_bucket(Bucket=bucket)
    for key, content in objects:
        client.put_object(Bucket=bucket, Key=key, Body=content)


class LoopbackServer(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True
    request_queue_size = 256

    def __init__(self, handler, port=0):
        super().__init__(("127.0.0.1", port), handler)
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def get_request(self):
        connection, address = super().get_request()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection, address

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], ConnectionError):  # clients hang up on purpose
            super().handle_error(request, address)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Relay(LoopbackServer):
    """Passes bytes to and from a Unix socket."""

    def __init__(self, path):
        self.path, self.was_refused = path, threading.Event()
        super().__init__(None)

    def finish_request(self, client, address):
        try:
            server = connect(self.path)
        except OSError:
            return self.was_refused.set()
        with server:
            threading.Thread(target=self._pass_on, args=[server, client], daemon=True).start()
            self._pass_on(client, server)

    @staticmethod
    def _pass_on(source, target):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                target.sendall(data)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
