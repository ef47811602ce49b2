"""The page and its requests, for this machine's user alone.

Any site in the user's browser can send requests to loopback. So every path starts with a secret token, a foreign
`Host` (a name that was pointed at loopback) is refused, and so is a foreign `Origin`.
"""

import mimetypes
import secrets

from flask import Flask, Response, abort, jsonify, request

from scd_hf.errors import InputError
from scd_hf.labelling.job import ChangedElsewhere, Job

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# The registry of Windows may call a script plain text, which a browser refuses to run.
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}


def create_app(job: Job, token: str) -> Flask:
    for suffix, kind in MEDIA_TYPES.items():
        mimetypes.add_type(kind, suffix)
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
        return app.send_static_file(job.page)

    @app.get(f"/{token}/status")
    def status() -> Response:
        return jsonify(job.status())

    @app.post(f"/{token}/next")
    def next_card() -> Response:
        return jsonify(job.next_card())

    @app.post(f"/{token}/<any(card, earlier, skipped):which>")
    def card(which: str) -> Response:
        find = {"card": job.card, "earlier": job.earlier_card, "skipped": job.skipped_card}[which]
        return jsonify(find(_text("key")))

    @app.post(f"/{token}/answer")
    def answer() -> Response:
        return jsonify(version=job.answer(_text("key"), _text("version"), request.get_json().get("answer")))

    @app.post(f"/{token}/restore")
    def restore() -> Response:
        return jsonify(version=job.restore(_text("key"), _text("version"), _text("earlier")))

    @app.post(f"/{token}/skip")
    def skip() -> Response:
        job.skip(_text("key"), bool(request.get_json().get("is_skipped")))
        return jsonify({})

    if save := getattr(job, "save", None):
        app.add_url_rule(f"/{token}/save", "save", lambda: jsonify(save()), methods=["POST"])

    @app.errorhandler(ChangedElsewhere)
    def conflict(error: ChangedElsewhere) -> tuple[Response, int]:
        return jsonify(card=error.args[0]), 409

    @app.errorhandler(InputError)
    def refusal(error: InputError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 400

    @app.errorhandler(OSError)
    def failure(error: OSError) -> tuple[Response, int]:
        advice = "Close the file in other programs" if isinstance(error, PermissionError) else "Make room on the disk"
        reason = f"{error.filename2 or error.filename or job.labels.path}: {error.strerror or error}"
        return jsonify(error=f"Not saved. {reason}. {advice}, and try again."), 500

    return app


def _text(name: str) -> str:
    if not isinstance(body := request.get_json(), dict) or not isinstance(body.get(name), str):
        raise InputError(f"The request has no {name}; reload the page")
    return body[name]
