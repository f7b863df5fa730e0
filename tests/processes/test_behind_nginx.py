import re
import shutil
import socket
import ssl
import subprocess
from pathlib import Path
from urllib.request import HTTPSHandler

import pytest

from scans.decoder import simulator
from tests.real_desk import Client, wait_for

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
MANUAL = Path(__file__).parents[2] / "docs" / "operations.md"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def write_configuration(folder, outer, inner):
    site = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    for documented, ours in {
        "listen 443": f"listen 127.0.0.1:{outer}",
        ":8000": f":{inner}",
        "/etc/ssl/bankocr": folder,
        "/var/log/nginx": folder,
    }.items():
        site = site.replace(documented, str(ours))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    head = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{head} http {{ access_log off; {temporary}\n{site} }}")


@pytest.mark.skipif(not NGINX, reason="nginx is missing. On Debian: apt-get install nginx-light")
def test_the_documented_https_setup_takes_a_large_upload_and_logs_no_number(sqlite_desk):
    folder, outer, inner = sqlite_desk.folder, free_port(), free_port()
    write_configuration(folder, outer, inner)
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem"
    names = "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{certify} {names}".split(), cwd=folder, check=True, capture_output=True)
    trust = HTTPSHandler(context=ssl.create_default_context(cafile=folder / "certificate.pem"))
    sqlite_desk.env["BANKOCR_URL"] = f"https://127.0.0.1:{outer}"

    nginx = subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"])
    try:
        wait_for((folder / "pid").exists)
        with sqlite_desk.serving(port=inner) as server:
            client = Client(server.url, "reviewer", [trust])
            landing = client.upload(simulator.simulate(100_000, simulator.GOOD))
            assert landing.url == f"{server.url}/batches/1/"
            assert client.get("/search/?q=123456789").status == 200
            assert all(cookie.secure for cookie in client.cookies)
    finally:
        nginx.terminate()
        nginx.wait()
    logged = "".join(log.read_text() for log in folder.glob("*.log"))
    assert "GET /search/ 200" in logged
    assert "123456789" not in logged
