"""The tests' settings. Whatever the environment says, they must not touch a real desk."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("BANKOCR_", "DATABASE_URL")):
        del os.environ[name]
_folder = tempfile.mkdtemp(prefix="bankocr-test-")
os.environ["BANKOCR_DATA_DIR"] = _folder
os.environ["BANKOCR_TIME_ZONE"] = "Asia/Shanghai"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # The other cores run other tests.
if _url := os.environ.get("TEST_DATABASE_URL"):
    os.environ["DATABASE_URL"] = _url
atexit.register(shutil.rmtree, _folder, ignore_errors=True)

from bankocr_site.settings import *  # noqa: E402, F403
from bankocr_site.settings import DATABASES  # noqa: E402

if not _url:
    # The database is a file, because locks behave differently in memory.
    DATABASES["default"]["TEST"] = {"NAME": os.path.join(_folder, "test.sqlite3")}
DATABASES["default"]["CONN_MAX_AGE"] = 0
# Without this, every new test client would first list all static files.
WHITENOISE_AUTOREFRESH = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
