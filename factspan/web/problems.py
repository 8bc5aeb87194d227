"""Every failure as a status and one sentence."""

from __future__ import annotations

import traceback

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from factspan.errors import FactspanError
from factspan.progress import log
from factspan.text import clean
from factspan.web.batcher import OverloadedError


def problem(request: Request, error: Exception) -> JSONResponse:
    match error:
        case RequestValidationError():
            return _invalid(request, error)
        case HTTPException():
            return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
        case OverloadedError() | ConnectionAbortedError():
            busy = "The server has too many questions waiting; try again in a moment."
            return JSONResponse({"detail": busy}, 503, {"Retry-After": "1"})
        case FactspanError():  # requests are checked on arrival, so it is the index that is at fault
            return JSONResponse({"detail": str(error)}, 503)
    # An error's message may quote the question, so only its kind and place are logged.
    place = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s failed with %s at\n%s", request.url.path, type(error).__name__, place)
    return JSONResponse({"detail": "The server failed on this request; its log says where."}, 500)


def _invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    field = next((clean(part[:40]) for part in first["loc"][1:] if isinstance(part, str)), None)
    if first["type"] == "value_error":
        detail = str(first["ctx"]["error"])
    elif field:
        detail = f"{first['msg']}."
    elif "json" in request.headers.get("content-type", ""):
        detail = 'The body is not a JSON object; send one like {"question": "..."}.'
    else:
        unknown = 'The Content-Type header is not application/json; set it, and send {"question": "..."}.'
        return JSONResponse({"detail": unknown}, 415)
    return JSONResponse({"detail": clean(f"{field}: {detail}" if field else detail), "field": field}, 422)
