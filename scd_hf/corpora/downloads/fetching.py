"""One file from the web, asked for again while its server is busy."""

import http.client
import logging
from email.utils import parsedate_to_datetime
from time import sleep, time
from urllib.error import HTTPError
from urllib.request import urlopen

from scd_hf.errors import InputError

logger = logging.getLogger(__name__)

MAX_DOWNLOAD_BYTES = 32 * 2**20
TIMEOUT_SECONDS = 60
RETRIES = 4
LONGEST_WAIT_SECONDS = 120


def fetch_url(url: str) -> bytes:
    try:
        content = _read(url)
    except (OSError, ValueError, http.client.HTTPException) as error:
        mend = "try again later; finished files are kept" if _is_busy(error) else "check the connection and try again"
        raise InputError(f"{url}: cannot be fetched ({error}); {mend}") from error
    if len(content) > MAX_DOWNLOAD_BYTES:
        raise InputError(f"{url}: is far larger than the corpus should be; check what answers at that address")
    return content


def _read(url: str, retries_done: int = 0) -> bytes:
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            return response.read(MAX_DOWNLOAD_BYTES + 1)
    except HTTPError as error:
        error.close()
        wait = _seconds(error.headers.get("Retry-After", ""), default=2**retries_done)
        if not _is_busy(error) or retries_done == RETRIES or wait > LONGEST_WAIT_SECONDS:
            raise
        logger.warning("%s: the server answers %d; trying again in %.0f s", url, error.code, wait)
    sleep(wait)
    return _read(url, retries_done + 1)


def _is_busy(error: Exception) -> bool:
    return isinstance(error, HTTPError) and (error.code == http.HTTPStatus.TOO_MANY_REQUESTS or error.code >= 500)


def _seconds(retry_after: str, default: float) -> float:
    """The header holds a number of seconds, or a date."""
    try:
        if retry_after.strip().isdecimal():
            return float(retry_after)
        return max(parsedate_to_datetime(retry_after).timestamp() - time(), 0)
    except ValueError:
        return default
