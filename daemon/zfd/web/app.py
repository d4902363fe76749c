"""The web application: the page's files, the API's routes, and how errors are told."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from zfd.core.arrays import Grey
from zfd.core.errors import ZfdError
from zfd.web import downloads, editing, fish, history, metrics, reviewing, watching
from zfd.web.guard import Guard, session_cookie
from zfd.web.site import Site
from zfd.web.tanks import Tank, follow_statuses

STATIC = Path(__file__).with_name("static")
SESSION_S = 30 * 86_400


def make_app(site: Site, samples: list[Grey] | None = None) -> Guard:
    """Return the ASGI application. `samples` are pictures of a source that nobody records."""
    app = FastAPI(
        title="zfd", version=version("zfd"), openapi_url="/api/openapi.json", docs_url=None,
        redoc_url=None,
    )  # fmt: skip
    tanks = {place.name: Tank(place, bool(site.service), samples) for place in site.places}
    app.state.tanks = tanks
    for part in (watching, history, downloads, fish, reviewing, editing):
        app.include_router(part.router, prefix="/api")
    if site.service:
        follow_statuses(site.service, tanks)
        app.include_router(metrics.router(tanks, site.service.data_dir))
    for kind in (ZfdError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _tell)

    @app.post("/api/session", status_code=204)
    def session(request: Request, response: Response) -> None:
        """Exchange the token, sent as a bearer token, for a cookie."""
        if site.access.token:
            response.set_cookie(
                *session_cookie(site.access.token), max_age=SESSION_S, httponly=True,
                samesite="strict", secure=request.headers.get("origin", "").startswith("https:"),
            )  # fmt: skip

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    app.mount("/static", StaticFiles(directory=STATIC))
    return Guard(app, site.access)


def _tell(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return JSONResponse({"error": f"{first['loc'][-1]}: {first['msg']}"}, 422)
    return JSONResponse({"error": str(error)}, 400 if isinstance(error, ZfdError) else 500)
