"""An OpenID Connect client: discovery, and the code flow with PKCE.

`start` gives the address at the provider to which the browser is sent, and saves the details of
the sign-on in the session. When the browser comes back with a code, `finish` exchanges the code for
the person's claims. Authlib does the protocol's own checks.
"""

import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from scans.lib.errors import CodedError

# Each request may take this long. The wait for the provider blocks one of the desk's threads.
TIMEOUT_SECONDS = 5
# The provider's clock may differ from ours by this much.
CLOCK_LEEWAY_SECONDS = 120
MAX_SUBJECT_LENGTH = 255
BASIC_SCOPES = "openid profile"

log = logging.getLogger(__name__)


class ProviderError(CodedError):
    pass


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str
    roles: Mapping[str, str]  # The role that each of the provider's groups gives.
    groups_claim: str = "groups"
    # These scopes are asked for besides the basic scopes. If none are set and the provider offers
    # the scope "groups", that scope is tried.
    scopes: str = ""

    def __repr__(self) -> str:
        return f"<Provider {self.issuer}>"  # `diffsettings` would print the secret.

    def start(self, request: Any, *, back_to: str, ask_again: bool, purpose: object) -> str:
        """Return where to send the browser.

        `purpose` is saved until the browser comes back. With `ask_again`, the person must prove
        who they are, even if they are still signed in at the provider.
        """
        with self._client() as client:
            offered_scopes = client.load_server_metadata().get("scopes_supported", ())
            # `finish` requires that the person has signed in since this time. With False, an
            # earlier sign-in is accepted too.
            since = time.time() if ask_again else False
            state = {"redirect_uri": back_to, "purpose": purpose, "since": since}
            tries_groups = "groups" in offered_scopes and not self.scopes
            return self._authorization_url(client, request, state, tries_groups)

    def start_without_groups(self, request: Any) -> str | None:
        """If the provider has refused the scope "groups", return where to try again without it.

        Keycloak offers every scope of its realm, but refuses those that the desk was not given.
        """
        with self._client() as client:
            state = self._saved_state(client, request)
            if request.GET.get("error") == "invalid_scope" and state["tries_groups"]:
                return self._authorization_url(client, request, state, tries_groups=False)
        return None

    def purpose_of(self, request: Any) -> Any:
        """Return the purpose given to `start`, or None if this browser started no such sign-on."""
        with self._client() as client:
            return self._saved_state(client, request).get("purpose")

    def finish(self, request: Any) -> dict[str, Any]:
        """Return the claims, once the signature, issuer, audience, nonce and times are checked."""
        _require_no_refusal(request)
        with self._client() as client:
            since = self._saved_state(client, request)["since"]
            token = client.authorize_access_token(request, leeway=CLOCK_LEEWAY_SECONDS)
            claims = dict(token["userinfo"])
            _require_usable_subject(claims["sub"])
            if since:
                _require_sign_on_since(since, claims)
            # `_claim_names` lists the claims that the provider has not put into the token itself.
            if self.groups_claim in claims.get("_claim_names", ()):
                log.warning("The sign-on provider left out the groups, as there are too many.")
                raise ProviderError("It left out the groups.", code="groups_left_out")
            if not self._groups_in(claims):
                claims = _user_info(client, token) | claims
            if not self.roles_in(claims):
                log.warning(
                    "No role at a sign-on: %r holds %r, among the claims %r.",
                    self.groups_claim,
                    self._groups_in(claims),
                    sorted(claims),
                )
            return claims

    def sign_out_url(self) -> str:
        """Return the provider's address for signing out.

        The address names no page to return to, as the provider refuses an unregistered page.
        """
        with self._client() as client:
            endpoint = client.load_server_metadata().get("end_session_endpoint")
        if not endpoint:
            raise ProviderError("It offers no sign-out.", code="provider_has_no_sign_out")
        separator = "&" if "?" in endpoint else "?"
        return f"{endpoint}{separator}{urlencode({'client_id': self.client_id})}"

    def roles_in(self, claims: Mapping[str, Any]) -> set[str]:
        groups = set(self._groups_in(claims))
        # Keycloak gives a group as its path, which starts with a slash.
        return {
            role for group, role in self.roles.items() if group in groups or f"/{group}" in groups
        }

    def _groups_in(self, claims: Mapping[str, Any]) -> list[str]:
        """Return the names in the groups claim, which may hold one name or a list."""
        # A dotted name such as "realm_access.roles" is a path into nested claims, unless a claim
        # has exactly that name.
        name = self.groups_claim
        path = [name] if name in claims else name.split(".")
        value: Any = claims
        for key in path:
            value = value.get(key) if isinstance(value, Mapping) else None
        groups = value if isinstance(value, list) else [value]
        return [group for group in groups if isinstance(group, str)]

    def _authorization_url(
        self, client: Any, request: Any, state: dict[str, Any], tries_groups: bool
    ) -> str:
        """Return the address of the provider's sign-in page, and save the state in the session."""
        extra_scopes = "groups" if tries_groups else self.scopes
        distinct_scopes = dict.fromkeys(f"{BASIC_SCOPES} {extra_scopes}".split())
        ask_again_options = {"prompt": "login", "max_age": "0"} if state["since"] else {}
        authorization = client.create_authorization_url(
            state["redirect_uri"], scope=" ".join(distinct_scopes), **ask_again_options
        )
        new_state = state | authorization | {"tries_groups": tries_groups}
        client.save_authorize_data(request, **new_state)
        return str(authorization["url"])

    def _saved_state(self, client: Any, request: Any) -> dict[str, Any]:
        """Return what was saved for the sign-on that this request comes back from, if anything."""
        return client.framework.get_state_data(request.session, request.GET.get("state")) or {}

    @contextmanager
    def _client(self) -> Iterator[Any]:
        """Yield an Authlib client, and turn whatever goes wrong with it into a `ProviderError`.

        The client is new each time, so that it knows the provider's present keys.
        """
        # These are imported here, as they would slow the start of every command.
        from authlib.common.errors import AuthlibBaseError
        from authlib.integrations.django_client import OAuth
        from joserfc.errors import JoseError
        from requests import RequestException

        try:
            yield OAuth().register(
                "provider",
                client_id=self.client_id,
                client_secret=self.client_secret,
                server_metadata_url=f"{self.issuer}/.well-known/openid-configuration",
                client_kwargs={"code_challenge_method": "S256", "default_timeout": TIMEOUT_SECONDS},
            )
        except ProviderError:
            raise
        except RequestException as error:
            log.warning("The sign-on provider does not answer: %s", error)
            raise ProviderError("It does not answer.", code="provider_down") from error
        except (AuthlibBaseError, JoseError, KeyError, RuntimeError, ValueError) as error:
            cause = f"{type(error).__name__}: {error}"
            if re.search("in the future|not yet valid|is expired", cause):
                cause += f". Do the clocks differ by more than {CLOCK_LEEWAY_SECONDS} seconds?"
            log.warning("The sign-on provider's answer was refused: %r", cause)
            raise ProviderError("Its answer is wrong.", code="provider_answer_wrong") from error


def _require_no_refusal(request: Any) -> None:
    error = request.GET.get("error")
    if not error:
        return
    description = request.GET.get("error_description", "")
    log.warning("The sign-on provider refused: %.500r", f"{error}: {description}")
    # Anybody can put text into the address, so only what looks like an error code is passed on.
    reason = error if re.fullmatch("[a-z_]{1,40}", error) else "unknown"
    raise ProviderError("It refused.", code="provider_refused", reason=reason)


def _require_usable_subject(subject: str) -> None:
    if not (subject.isprintable() and 1 <= len(subject) <= MAX_SUBJECT_LENGTH):
        raise ValueError(f"The subject is not 1 to {MAX_SUBJECT_LENGTH} printable characters.")


def _require_sign_on_since(since: float, claims: Mapping[str, Any]) -> None:
    """Refuse the sign-on unless the person has proved who they are since the time `since`.

    The sign-in address tells the provider to ask again, but anybody can remove that parameter.
    """
    if "auth_time" not in claims:
        raise ValueError("The ID token lacks auth_time, which max_age asks for.")
    # `auth_time` is by the provider's clock. The token was issued just now, so its time of issue,
    # `iat`, shows how far that clock is ahead of ours. The offset is negative if that clock is
    # behind, and is then limited to the leeway.
    clock_offset = max(claims["iat"] - time.time(), -CLOCK_LEEWAY_SECONDS)
    seconds_too_early = since + clock_offset - claims["auth_time"]
    if seconds_too_early > 1:  # The claims are in whole seconds.
        log.warning(
            "A sign-on was refused: its auth_time is %d seconds too early.", seconds_too_early
        )
        raise ProviderError("It did not ask who is there.", code="sign_on_not_fresh")


def _user_info(client: Any, token: Any) -> dict[str, Any]:
    """Fetch the person's other claims, as some providers put only the subject in the ID token."""
    from requests import HTTPError

    if "userinfo_endpoint" not in client.server_metadata:
        return {}
    try:
        return dict(client.userinfo(token=token))
    except HTTPError as error:
        if error.response.status_code not in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise
        # AD FS refuses this request, and the sign-on goes on with the ID token's claims.
        log.warning("The sign-on provider keeps its user info back: %s", error)
        return {}
