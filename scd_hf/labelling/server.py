"""The page and its requests, for this machine's user alone.

Any site in the user's browser can send requests to loopback. So every path starts with a secret token, a foreign
`Host` (a name that was pointed at loopback) is refused, and so is a foreign `Origin`.
"""

import secrets
from typing import Any

from flask import Flask, Response, abort, jsonify, request

from scd_hf.errors import InputError
from scd_hf.labelling.job import ChangedElsewhere, Job

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(job: Job, token: str) -> Flask:
    app = Flask(__name__, static_folder="page", static_url_path=f"/{token}/page")
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=2**20)

    @app.before_request
    def refuse_strangers() -> None:
        if not secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            abort(403, "Open the address that scd-hf label printed. It is a new one each time.")
        if request.origin not in (None, request.host_url.rstrip("/")):
            abort(403, "Only the labelling page may ask.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.get(f"/{token}/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get(f"/{token}/status")
    def status() -> Response:
        return jsonify(job.status())

    @app.post(f"/{token}/next")
    def next_card() -> Response:
        return jsonify(job.next_card())

    @app.post(f"/{token}/back")
    def earlier_card() -> Response:
        return jsonify(job.earlier_card(_body()["text"]))

    @app.post(f"/{token}/answer")
    def answer() -> Response:
        body = _body()
        job.answer(body["text"], body.get("targets"), body.get("stored"), bool(body.get("skipped")))
        return jsonify(job.status())

    @app.post(f"/{token}/save")
    def save() -> Response:
        return jsonify(folder=str(job.save()))

    @app.errorhandler(ChangedElsewhere)
    def conflict(error: ChangedElsewhere) -> tuple[Response, int]:
        return jsonify(stored=error.args[0]), 409

    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def failure(error: Exception) -> tuple[Response, int]:
        return jsonify(error=str(error)), 400 if isinstance(error, InputError) else 500

    return app


def _body() -> dict[str, Any]:
    if not isinstance(body := request.get_json(), dict) or not isinstance(body.get("text"), str):
        raise InputError("The request names no sentence; reload the page")
    return body
