import shutil
import ssl
import subprocess
from http.client import HTTPConnection, IncompleteRead
from types import SimpleNamespace
from urllib.request import HTTPSHandler

import pytest

from scans.ranking import simulator
from tests.manual import recipes
from tests.real_desk import Client, free_port, wait_for

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")

pytestmark = pytest.mark.skipif(
    not NGINX, reason="nginx is missing. On Debian: apt-get install nginx-light"
)


def write_configuration(folder, http_port, https_port, desk_port):
    """Write the manual's configuration of nginx, with this test's ports and folder in it."""
    [site] = recipes("HTTPS behind nginx")
    replacements = {
        "listen 80": f"listen 127.0.0.1:{http_port}",
        "listen 443": f"listen 127.0.0.1:{https_port}",
        "127.0.0.1:8000": f"127.0.0.1:{desk_port}",
        "/etc/ssl/bankocr": folder,
        "/var/log/nginx": folder,
    }
    for documented, ours in replacements.items():
        site = site.replace(documented, str(ours))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    head = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    log = f"access_log {folder}/default.log;"
    (folder / "nginx.conf").write_text(f"{head} http {{ {log} {temporary}\n{site} }}")


@pytest.fixture
def site(sqlite_desk):
    folder = sqlite_desk.folder
    http_port, https_port, desk_port = free_port(), free_port(), free_port()
    write_configuration(folder, http_port, https_port, desk_port)
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem"
    names = "-subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{certify} {names}".split(), cwd=folder, check=True, capture_output=True)
    trust = HTTPSHandler(context=ssl.create_default_context(cafile=folder / "certificate.pem"))
    sqlite_desk.env["BANKOCR_URL"] = f"https://127.0.0.1:{https_port}"
    sqlite_desk.add_staff(admin="admin")

    nginx = subprocess.Popen([NGINX, "-e", "stderr", "-c", folder / "nginx.conf"])
    try:
        wait_for((folder / "pid").exists)
        with sqlite_desk.serving(port=desk_port) as server:
            client = Client(server.url, "admin", handlers=[trust])
            yield SimpleNamespace(server=server, client=client, http_port=http_port)
    finally:
        nginx.terminate()
        nginx.wait()


def test_it_takes_a_large_upload_redirects_http_and_logs_no_number(site, sqlite_desk):
    search = "/search/?q=123456789"
    plain = HTTPConnection("127.0.0.1", site.http_port)
    plain.request("GET", search)
    assert plain.getresponse().headers["Location"] == f"https://cheques.bank.example{search}"
    assert site.client.get(search).status == 200
    landing = site.client.upload(simulator.simulate(20_000, simulator.GOOD))
    assert landing.url == f"{site.server.url}/batches/1/"
    assert all(cookie.secure for cookie in site.client.cookies)
    logged = "".join(log.read_text() for log in sqlite_desk.folder.glob("*.log"))
    assert "GET /search/ 200" in logged
    assert "123456789" not in logged


def test_a_download_that_is_cut_does_not_pass_for_complete(site, sqlite_desk):
    sqlite_desk.shell(
        "Event.objects.bulk_create(Event(action='signed_out') for _ in range(50_000))"
    )
    with site.client.opener.open(f"{site.server.url}/audit.csv") as download:
        download.read(1000)
        site.server.process.kill()
        with pytest.raises(IncompleteRead):
            download.read()
