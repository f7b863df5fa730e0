"""An OpenID Connect client: discovery, and the code flow with PKCE."""

import logging
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from scans.lib.errors import CodedError

PATIENCE = 5  # Seconds for each request, as a silent provider holds one of the desk's threads.
CLOCKS_DIFFER_BY = 120  # Seconds at most.
BASIC_SCOPES = "openid profile"

log = logging.getLogger(__name__)


class ProviderError(CodedError):
    pass


@dataclass(frozen=True)
class Provider:
    issuer: str
    client_id: str
    client_secret: str
    roles: Mapping[str, str]  # By group.
    groups_claim: str = "groups"
    scopes: str = ""  # Besides the basic ones. Without any, "groups" is tried if it is offered.

    def __repr__(self) -> str:
        return f"<Provider {self.issuer}>"  # `diffsettings` would print the secret.

    def start(self, request: Any, *, back_to: str, ask_again: bool, purpose: object) -> str:
        """Return where to send the browser. `purpose` is kept until it comes back."""
        with self._client() as client:
            offered = client.load_server_metadata().get("scopes_supported", ())
            kept = {"redirect_uri": back_to, "purpose": purpose, "since": ask_again and time.time()}
            return self._ask(client, request, kept, "groups" in offered and not self.scopes)

    def start_without_groups(self, request: Any) -> str | None:
        """Keycloak offers every scope of its realm, and refuses those that the desk lacks."""
        with self._client() as client:
            kept = self._kept(client, request)
            if request.GET.get("error") == "invalid_scope" and kept["tries_groups"]:
                return self._ask(client, request, kept, tries_groups=False)
        return None

    def purpose_of(self, request: Any) -> Any:
        """What `start` was given, or None if this browser started no such sign-in."""
        with self._client() as client:
            return self._kept(client, request).get("purpose")

    def finish(self, request: Any) -> dict[str, Any]:
        """Return the claims, once the signature, issuer, audience, nonce and times are checked."""
        if error := request.GET.get("error"):
            words = request.GET.get("error_description", "")
            log.warning("The sign-on provider refused: %.500r", f"{error}: {words}")
            reason = error if re.fullmatch("[a-z_]{1,40}", error) else "unknown"
            raise ProviderError("It refused.", code="provider_refused", reason=reason)
        with self._client() as client:
            since = self._kept(client, request)["since"]
            token = client.authorize_access_token(request, leeway=CLOCKS_DIFFER_BY)
            claims = dict(token["userinfo"])
            if not (claims["sub"].isprintable() and 0 < len(claims["sub"]) < 256):
                raise ValueError("The subject is not 1 to 255 printable characters.")
            if since:
                _require_sign_on_since(since, claims)
            if self.groups_claim in claims.get("_claim_names", ()):
                log.warning("The sign-on provider left out the groups, as there are too many.")
                raise ProviderError("It left out the groups.", code="groups_left_out")
            if not self._groups_in(claims):
                claims = _user_info(client, token) | claims
            if not self.roles_in(claims):
                found = self.groups_claim, self._groups_in(claims), sorted(claims)
                log.warning("No role at a sign-on: %r holds %r, among the claims %r.", *found)
            return claims

    def sign_out_url(self) -> str:
        """It names no way back, which the provider would refuse unless that is registered."""
        with self._client() as client:
            endpoint = client.load_server_metadata().get("end_session_endpoint")
        if not endpoint:
            raise ProviderError("It offers no sign-out.", code="provider_has_no_sign_out")
        separator = "&" if "?" in endpoint else "?"
        return f"{endpoint}{separator}{urlencode({'client_id': self.client_id})}"

    def roles_in(self, claims: Mapping[str, Any]) -> set[str]:
        groups = self._groups_in(claims)
        # Keycloak gives a group as its path.
        return {role for name, role in self.roles.items() if {name, f"/{name}"} & set(groups)}

    def _groups_in(self, claims: Mapping[str, Any]) -> list[str]:
        """A dot in the claim's name leads into a claim, unless one has that whole name."""
        found: Any = claims
        name = self.groups_claim
        for key in [name] if name in claims else name.split("."):
            found = found.get(key) if isinstance(found, Mapping) else None
        groups = found if isinstance(found, list) else [found]
        return [group for group in groups if isinstance(group, str)]

    def _ask(self, client: Any, request: Any, kept: dict[str, Any], tries_groups: bool) -> str:
        scope = f"{BASIC_SCOPES} {'groups' if tries_groups else self.scopes}".split()
        afresh = {"prompt": "login", "max_age": "0"} if kept["since"] else {}
        made = client.create_authorization_url(
            kept["redirect_uri"], scope=" ".join(dict.fromkeys(scope)), **afresh
        )
        client.save_authorize_data(request, **kept | made | {"tries_groups": tries_groups})
        return str(made["url"])

    def _kept(self, client: Any, request: Any) -> dict[str, Any]:
        return client.framework.get_state_data(request.session, request.GET.get("state")) or {}

    @contextmanager
    def _client(self) -> Iterator[Any]:
        """A new one each time, so that it knows the provider's present keys."""
        # Imported here, as they would slow the start of every command.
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
                client_kwargs={"code_challenge_method": "S256", "default_timeout": PATIENCE},
            )
        except ProviderError:
            raise
        except RequestException as error:
            log.warning("The sign-on provider does not answer: %s", error)
            raise ProviderError("It does not answer.", code="provider_down") from error
        except (AuthlibBaseError, JoseError, KeyError, RuntimeError, ValueError) as error:
            cause = f"{type(error).__name__}: {error}"
            if re.search("in the future|not yet valid|is expired", cause):
                cause += f". Do the clocks differ by more than {CLOCKS_DIFFER_BY} seconds?"
            log.warning("The sign-on provider's answer was refused: %r", cause)
            raise ProviderError("Its answer is wrong.", code="provider_answer_wrong") from error


def _require_sign_on_since(since: float, claims: Mapping[str, Any]) -> None:
    """Anybody can take the request to ask again out of the address, so only this check counts."""
    if "auth_time" not in claims:
        raise ValueError("The ID token lacks auth_time, which max_age asks for.")
    # By the provider's clock, in whole seconds.
    ahead = max(claims["iat"] - time.time(), -CLOCKS_DIFFER_BY)
    if (early := since + ahead - claims["auth_time"]) > 1:
        log.warning("A sign-on was refused: its auth_time is %d seconds too early.", early)
        raise ProviderError("It did not ask who is there.", code="sign_on_not_fresh")


def _user_info(client: Any, token: Any) -> dict[str, Any]:
    """Some providers keep all but the subject out of the ID token."""
    from requests import HTTPError

    if "userinfo_endpoint" not in client.server_metadata:
        return {}
    try:
        return dict(client.userinfo(token=token))
    except HTTPError as error:
        if error.response.status_code not in (401, 403):
            raise
        log.warning("The sign-on provider keeps its user info back: %s", error)  # As AD FS does.
        return {}
