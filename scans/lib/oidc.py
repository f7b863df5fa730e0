"""An OpenID Connect client: discovery, and the code flow with PKCE."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from scans.lib.errors import CodedError

PATIENCE = 5  # Seconds for each request, as a silent provider holds one of the desk's threads.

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

    def __repr__(self) -> str:
        return f"<Provider {self.issuer}>"  # `diffsettings` would print the secret.

    def start(self, request: Any, *, back_to: str, ask_again: bool, purpose: object) -> str:
        """Return where to send the browser. `purpose` is kept until it comes back."""
        with self._client() as client:
            offered = client.load_server_metadata().get("scopes_supported", ())
            scope = "openid profile groups" if "groups" in offered else "openid profile"
            prompt = {"prompt": "login"} if ask_again else {}
            made = client.create_authorization_url(back_to, scope=scope, **prompt)
            client.save_authorize_data(request, redirect_uri=back_to, purpose=purpose, **made)
            return str(made["url"])

    def purpose_of(self, request: Any) -> Any:
        """What `start` was given, or None if this browser started no such sign-in."""
        with self._client() as client:
            kept = client.framework.get_state_data(request.session, request.GET.get("state"))
            return kept and kept["purpose"]

    def finish(self, request: Any) -> dict[str, Any]:
        """Return the claims, once the signature, issuer, audience, nonce and expiry are checked."""
        if error := request.GET.get("error"):
            reason = error if re.fullmatch("[a-z_]{1,40}", error) else "unknown"
            raise ProviderError("It refused.", code="provider_refused", reason=reason)
        with self._client() as client:
            token = client.authorize_access_token(request)
            claims = dict(token["userinfo"])
            # Some providers keep all but the subject out of the ID token.
            if self.groups_claim not in claims and "userinfo_endpoint" in client.server_metadata:
                claims = dict(client.userinfo(token=token)) | claims
            if not (claims["sub"].isprintable() and 0 < len(claims["sub"]) < 256):
                raise ValueError("The subject is not 1 to 255 printable characters.")
            return claims

    def roles_in(self, claims: Mapping[str, Any]) -> set[str]:
        groups = claims.get(self.groups_claim)
        groups = groups if isinstance(groups, list) else [groups]
        return {role for group, role in self.roles.items() if group in groups}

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
        except RequestException as error:
            log.warning("The sign-on provider does not answer: %s", error)
            raise ProviderError("It does not answer.", code="provider_down") from error
        except (AuthlibBaseError, JoseError, KeyError, RuntimeError, ValueError) as error:
            log.warning("The sign-on provider's answer was refused: %r", error)
            raise ProviderError("Its answer is wrong.", code="provider_answer_wrong") from error
