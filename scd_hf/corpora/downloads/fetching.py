"""One file from the web, asked for again while its server is busy."""

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import HTTPError

from scd_hf.errors import InputError

MAX_DOWNLOAD_BYTES = 32 * 2**20
TIMEOUT_SECONDS = 60
BUSY = {429, *range(500, 600)}
RETRY = Retry(4, connect=0, status_forcelist=BUSY, backoff_factor=1, retry_after_max=120, raise_on_status=False)


def fetch_url(url: str) -> bytes:
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        try:
            with session.get(url, timeout=TIMEOUT_SECONDS, stream=True) as response:
                if response.status_code in BUSY:
                    raise InputError(f"{url}: answers {response.status_code}; try again later, finished files are kept")
                response.raise_for_status()
                content: bytes = response.raw.read(MAX_DOWNLOAD_BYTES + 1, decode_content=True)
        except (requests.RequestException, HTTPError) as error:
            raise InputError(f"{url}: cannot be fetched ({error}); check the connection and try again") from error
    if len(content) > MAX_DOWNLOAD_BYTES:
        raise InputError(f"{url}: is far larger than the corpus should be; check what answers at that address")
    return content
