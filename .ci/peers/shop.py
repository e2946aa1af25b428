"""A FastAPI app with paging, OAuth client credentials, uploads and long ids: shop.py PORT."""

import secrets
import sys
from typing import Annotated

import uvicorn
from fastapi import Depends, FastAPI, Form, HTTPException, Response, Security, UploadFile
from fastapi.openapi.models import OAuthFlowClientCredentials, OAuthFlows
from fastapi.security import OAuth2, SecurityScopes
from pydantic import BaseModel

PAGE_SIZE = 10
# So few that a run has to renew its token in the middle of a list.
CALLS_PER_TOKEN = 4
LONG_ID = 725653563933458433

app = FastAPI(title="Shop")
flow = OAuthFlowClientCredentials(tokenUrl="token", scopes={"read": "Read", "write": "Write"})
scheme = OAuth2(flows=OAuthFlows(clientCredentials=flow))


class Grant(BaseModel):
    scopes: list[str]
    calls_left: int = CALLS_PER_TOKEN


class Order(BaseModel):
    id: int


class Batch(BaseModel):
    items: list[Order]
    next_cursor: str | None


ORDERS = [Order(id=number) for number in range(1, 26)]
grants: dict[str, Grant] = {}
paid: list[int] = []


@app.post("/token")
def token(
    client_id: Annotated[str, Form()] = "",
    client_secret: Annotated[str, Form()] = "",
    scope: Annotated[str, Form()] = "",
) -> dict[str, str | int]:
    if (client_id, client_secret) != ("reports", "open+sesame/1"):
        raise HTTPException(401, "Unknown client")
    text = f"token-{secrets.token_hex(12)}"
    grants[text] = Grant(scopes=scope.split())
    return {"access_token": text, "token_type": "bearer", "expires_in": 3600}


def signed_in(needed: SecurityScopes, header: Annotated[str, Depends(scheme)]) -> str:
    grant = grants.get(header.removeprefix("Bearer "))
    if grant is None or grant.calls_left == 0:
        raise HTTPException(401, "The token has expired")
    if not set(needed.scopes) <= set(grant.scopes):
        raise HTTPException(403, "The token lacks a scope")
    grant.calls_left -= 1
    return header


Reader = Annotated[str, Security(signed_in, scopes=["read"])]
Writer = Annotated[str, Security(signed_in, scopes=["write"])]


def orders_from(start: int) -> list[Order]:
    return ORDERS[start : start + PAGE_SIZE]


@app.get("/from-one", operation_id="fromOne")
def from_one(_: Reader, page: int | None = None) -> list[Order]:
    found = orders_from(((page or 1) - 1) * PAGE_SIZE)
    if not found:
        raise HTTPException(404, "No such page")
    return found


@app.get("/from-zero", operation_id="fromZero")
def from_zero(_: Reader, page: int | None = None) -> list[Order]:
    return orders_from((page or 0) * PAGE_SIZE)


@app.get("/by-offset", operation_id="byOffset")
def by_offset(_: Reader, skip: int = 0, limit: int = PAGE_SIZE) -> list[Order]:
    return orders_from(skip)[:limit]


@app.get("/by-cursor", operation_id="byCursor")
def by_cursor(_: Reader, cursor: str | None = None) -> Batch:
    start = int((cursor or "at-0").removeprefix("at-"))
    end = start + PAGE_SIZE
    return Batch(items=orders_from(start), next_cursor=f"at-{end}" if end < len(ORDERS) else None)


@app.get("/me", operation_id="me")
def me(header: Reader) -> str:
    return header


@app.get("/newest", operation_id="newest")
def newest(_: Reader) -> Order:
    return Order(id=LONG_ID)


@app.post("/pay", operation_id="pay")
def pay(_: Writer, order: Order) -> int:
    paid.append(order.id)
    return paid.count(LONG_ID)


@app.get("/cities", operation_id="cities")
def cities(_: Reader) -> Response:
    return Response(
        '["東京"]'.encode("shift_jis"), media_type="application/json; charset=Shift_JIS"
    )


@app.post("/photos", operation_id="addPhoto")
async def add_photo(_: Writer, photo: UploadFile | None = None) -> list[str | int | None]:
    return [photo.filename, photo.content_type, len(await photo.read())] if photo else []


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="critical")
