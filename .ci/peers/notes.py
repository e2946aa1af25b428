"""A server of the official MCP SDK, behind its authorization flow: notes.py PORT TRANSPORT.

Whoever opens its page for signing in is taken to agree. A refresh token is good for one use.
"""

import secrets
import sys
import time
from typing import Any

import uvicorn
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    construct_redirect_uri,
)
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthClientInformationFull as Client
from mcp.shared.auth import OAuthToken
from mcp.types import ToolAnnotations
from pydantic import BaseModel

NOTES = list(range(1, 26))
PAGE_SIZE = 10


class Provider(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    def __init__(self) -> None:
        self.clients: dict[str, Client] = {}
        self.codes: dict[str, AuthorizationCode] = {}
        self.access: dict[str, AccessToken] = {}
        self.refresh: dict[str, RefreshToken] = {}

    async def get_client(self, client_id: str) -> Client | None:
        return self.clients.get(client_id)

    async def register_client(self, client_info: Client) -> None:
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client: Client, params: AuthorizationParams) -> str:
        code = secrets.token_hex(16)
        self.codes[code] = AuthorizationCode(
            code=code,
            client_id=client.client_id,
            expires_at=time.time() + 60,
            **params.model_dump(exclude={"state"}),
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(
        self, client: Client, authorization_code: str
    ) -> AuthorizationCode | None:
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(
        self, client: Client, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return self.issue(client, authorization_code.scopes, authorization_code.resource)

    async def load_refresh_token(self, client: Client, refresh_token: str) -> RefreshToken | None:
        return self.refresh.pop(refresh_token, None)

    async def exchange_refresh_token(
        self, client: Client, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        return self.issue(client, scopes, refresh_token.resource)

    async def load_access_token(self, token: str) -> AccessToken | None:
        return self.access.get(token)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        self.access.pop(token.token, None)

    def issue(self, client: Client, scopes: list[str], resource: str | None) -> OAuthToken:
        access, refresh = (f"token-{secrets.token_hex(12)}" for _ in range(2))
        grant: dict[str, Any] = dict(client_id=client.client_id, scopes=scopes, resource=resource)
        self.access[access] = AccessToken(token=access, **grant)
        self.refresh[refresh] = RefreshToken(token=refresh, **grant)
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)


class Notes(BaseModel):
    notes: list[int]
    nextCursor: str | None


def serve(port: int, transport: str) -> None:
    home = f"http://127.0.0.1:{port}"
    provider = Provider()
    auth = AuthSettings.model_validate(
        {
            "issuer_url": home,
            "resource_server_url": f"{home}/{transport}",
            "validate_token_resource": True,
            "required_scopes": ["notes"],
            "client_registration_options": ClientRegistrationOptions(enabled=True),
        }
    )
    server = MCPServer("notes", auth_server_provider=provider, auth=auth, log_level="CRITICAL")
    added: list[int] = []
    reads = ToolAnnotations(read_only_hint=True)

    @server.tool(annotations=reads)
    def list_notes(cursor: str | None = None) -> Notes:
        start = int((cursor or "at-0").removeprefix("at-"))
        end = start + PAGE_SIZE
        return Notes(notes=NOTES[start:end], nextCursor=f"at-{end}" if end < len(NOTES) else None)

    @server.tool(annotations=reads)
    def own_token() -> str:
        token = get_access_token()
        return token.token if token else ""

    @server.tool(annotations=reads)
    def end_tokens() -> None:
        provider.access.clear()

    @server.tool()
    def add_note(then_sign_out: bool = False) -> int:
        added.append(len(added))
        if then_sign_out:
            provider.access.clear()
            provider.refresh.clear()
        return len(added)

    app = server.sse_app() if transport == "sse" else server.streamable_http_app()
    uvicorn.run(app, host="127.0.0.1", port=port, log_level="critical")


if __name__ == "__main__":
    serve(int(sys.argv[1]), sys.argv[2])
