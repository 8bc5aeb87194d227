"""The routes."""

import mimetypes
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from factspan.router.answer import Answer
from factspan.web import schemas
from factspan.web.access import Access
from factspan.web.batcher import Batcher
from factspan.web.explain import explained
from factspan.web.guard import Guard
from factspan.web.problems import problem
from factspan.web.service import Service

MAX_BODY = 64 * 1024
BATCH = 64
"""More would answer no faster, and keep the first of them waiting longer."""

_STATIC = Path(__file__).with_name("static")

# Windows takes the type from its registry, often as text/plain, which browsers will not run.
mimetypes.add_type("text/javascript", ".js")


def create_app(service: Service, batcher: Batcher, access: Access) -> FastAPI:
    app = FastAPI(
        title="factspan",
        version=version("factspan"),
        docs_url=None,  # both documentation pages load their scripts from a CDN
        redoc_url=None,
    )
    app.add_exception_handler(RequestValidationError, problem)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY)
    app.add_middleware(Guard, access=access)
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/health")
    async def health() -> schemas.Health:
        """Answers at once, however busy the models are."""
        return schemas.Health(status="ok", today=date.today(), waiting=len(batcher.waiting))

    async def authorised(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        access.check_token(given.credentials if given else "")

    failures: dict[int | str, Any] = {status: {"model": schemas.Problem} for status in ("4XX", 503)}
    app.include_router(_api(service, batcher), dependencies=[Depends(authorised)], responses=failures)
    return app


def _api(service: Service, batcher: Batcher) -> APIRouter:
    api = APIRouter()

    async def answer(asked: schemas.Asked, request: Request) -> Answer:
        work = service.answers if asked.sentence else service.short_answers
        return await batcher.submit(work, asked.as_question(), BATCH, request.is_disconnected)

    @api.post("/ask", response_model=schemas.Answer)
    async def ask(asked: schemas.Asked, request: Request) -> JSONResponse:
        """The object that `factspan ask --json` prints."""
        return JSONResponse((await answer(asked, request)).to_dict())

    @api.post("/explain", response_model=schemas.Explained)
    async def explain(asked: schemas.Asked, request: Request) -> JSONResponse:
        """As /ask, with the reason for the route and the curve of how the confidence decays."""
        return JSONResponse(explained(await answer(asked, request)))

    @api.post("/timeline", response_model=list[schemas.Period])
    async def timeline(asked: schemas.Asked, request: Request) -> JSONResponse:
        """The documents' answers up to `as_of`, merged into periods."""
        if not service.engine.store:
            raise HTTPException(409, "A timeline needs an index; start the server with --index.")
        # A timeline is a batch in itself, of one question on many days.
        periods = await batcher.submit(service.timelines, asked.as_question(), 1, request.is_disconnected)
        return JSONResponse([period.to_dict() for period in periods])

    @api.post("/lifetime")
    async def lifetime(asked: schemas.LifetimeAsked, request: Request) -> schemas.Lifetime:
        """How long the question's answer stays true."""
        pair = asked.question, asked.answer
        life = await batcher.submit(service.lifetimes, pair, BATCH, request.is_disconnected)
        return schemas.Lifetime(
            question=asked.question,
            median_days=life.median_days,
            p_never=life.p_never,
            p_changed=life.p_changed(asked.after),
        )

    @api.get("/snapshots")
    def snapshots() -> list[schemas.Snapshot]:
        """Oldest first; empty without an index."""
        return [schemas.Snapshot.model_validate(s, from_attributes=True) for s in service.snapshots()]

    return api
