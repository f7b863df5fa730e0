"""Django's settings. docs/operations.md lists the environment variables that they come from."""

from datetime import timedelta
from hashlib import sha256
from pathlib import Path

from django.conf import global_settings
from django.http.request import split_domain_port

from bankocr_site import environment

PACKAGE = Path(__file__).resolve().parent
# A wheel has the templates and static files inside this package, and a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

DATA_DIR = environment.data_dir()
SECRET_KEY = environment.secret_key(DATA_DIR)
DATABASES = {"default": environment.database(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = environment.time_zone()
# Commands and files are always in this language. Only pages are in each person's own language.
LANGUAGE_CODE = "en-gb"
LANGUAGES = [("en-gb", "English"), ("zh-hans", "中文")]
DEFAULT_PAGE_LANGUAGE = environment.language([code for code, _ in LANGUAGES])
LOCALE_PATHS = [PACKAGE.parent / "scans" / "locale"]
FORMAT_MODULE_PATH = "bankocr_site.formats"

INSTALLED_APPS = [
    "bankocr_site",
    "scans",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "axes",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "bankocr_site.middleware.NeverCacheMiddleware",
    "bankocr_site.middleware.LanguageMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "bankocr_site.middleware.RedirectMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    # The login check precedes the CSRF check, which would report an ended session as a stale token.
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "bankocr_site.middleware.IdleTimeoutMiddleware",
    "bankocr_site.middleware.StatisticsMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "bankocr_site.middleware.RefusalMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "bankocr_site.urls"
WSGI_APPLICATION = "bankocr_site.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.i18n",
                "django.templatetags.l10n",
                "scans.templatetags.cheques",
                "scans.templatetags.forms",
                "scans.templatetags.pages",
                "scans.templatetags.steps",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

# Signing in
AUTH_USER_MODEL = "scans.Person"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator"},
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.NumericPasswordValidator"},
]
OIDC = environment.sign_on_provider()
LOGIN_URL = "login"
LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
# A browser gives all ports of a host the same cookies, so each desk needs its own cookie names.
_desk_identity = ascii((SECRET_KEY, DATABASES["default"]["NAME"]))
COOKIE_SUFFIX = sha256(_desk_identity.encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"sessionid_{COOKIE_SUFFIX}"
CSRF_COOKIE_NAME = f"csrftoken_{COOKIE_SUFFIX}"
LANGUAGE_COOKIE_NAME = f"language_{COOKIE_SUFFIX}"
SESSION_ENGINE = "scans.staff.sessions"
SESSION_COOKIE_AGE = environment.idle_seconds()
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
# Messages are kept out of cookies, because one may hold an account number.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

# A lock-out applies to a username at one IP address, because a whole office shares an address.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "scans.staff.sign_in.name_to_lock"
# Axes masks these parameters. Somebody may type a password as the username, and "next" may be the
# URL of a search for an account number.
AXES_SENSITIVE_PARAMETERS = ["username", "next"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "staff/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True  # The audit trail already records who signs in.
AXES_ENABLE_ADMIN = False

# The network
_url = environment.public_url()
_https = _url is not None and _url.scheme == "https"
PUBLIC_URL = f"{_url.scheme}://{_url.netloc}" if _url else None
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if _url:
    _domain, _port = split_domain_port(_url.netloc)
    ALLOWED_HOSTS.append(_domain)
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
TRUSTED_PROXY = environment.proxy(default="127.0.0.1" if _https else None)
SESSION_COOKIE_SECURE = _https
CSRF_COOKIE_SECURE = _https
SECURE_SSL_REDIRECT = _https
SECURE_SSL_HOST = _url.netloc if _url else None
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = _https
SECURE_HSTS_PRELOAD = _https
CSRF_FAILURE_VIEW = "scans.common.error_pages.csrf_failure"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "img-src": ["'self'"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
    }
}
# This limits pasted text. The decoder has its own limit for the size of files.
DATA_UPLOAD_MAX_MEMORY_SIZE = 16 * 1024 * 1024
DATA_UPLOAD_MAX_NUMBER_FILES = 500
FILE_UPLOAD_HANDLERS = [
    "scans.common.whole_forms.WholeFormHandler",
    *global_settings.FILE_UPLOAD_HANDLERS,
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "masked": {
            "class": "bankocr_site.logs.MaskingFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "masked"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {name: {"level": "ERROR"} for name in ("axes", "django.request", "waitress.queue")},
}
