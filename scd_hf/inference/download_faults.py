"""Why a model could not be downloaded, and what to do about it."""

import errno
import ssl
from collections.abc import Iterator
from urllib.request import getproxies

from huggingface_hub import constants
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError

from scd_hf.modeling.downloads import PINNED_COMMITS
from scd_hf.storage.files import NO_ROOM

NOT_WRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.ENOENT)


def download_fault(name: str, error: BaseException) -> str:
    """The end of a message that begins "NAME: cannot be loaded:"."""
    causes = list(_causes(error))
    for cause in causes:
        if reason := _local_fault(cause):
            return reason

    refusal = next((cause for cause in causes if isinstance(cause, HfHubHTTPError)), None)
    status = refusal.response.status_code if refusal else None
    if status and (status == 429 or status >= 500):
        return f"the Hub is not serving it now ({status}); try again later"
    if name in PINNED_COMMITS and status:  # It is public, so something between here and the Hub has answered.
        return f"{constants.ENDPOINT} answers {status}; check HF_ENDPOINT, HF_TOKEN, and any proxy or firewall"
    if status == 403 or isinstance(refusal, GatedRepoError):
        return f"the Hub refused access to it ({status}); ask for access, and log in with hf auth login"

    # The HTTP library that the Hub's client uses has changed twice, and the names of its errors have not.
    kinds = {type(cause).__name__ for cause in causes}
    has_proxy = getproxies().keys() & {"http", "https", "all"}
    if "ProxyError" in kinds or (has_proxy and kinds & {"ConnectError", "ConnectTimeout"}):
        return f"the connection through the proxy failed ({causes[-1]}); check HTTPS_PROXY, and the proxy's password"
    if name not in PINNED_COMMITS:
        return (
            "it is no folder here, and the Hub gave no such model with safetensors weights; check name and connection"
        )
    if constants.HF_HUB_OFFLINE:
        return "it is not whole in the Hugging Face cache, and HF_HUB_OFFLINE is set; unset that for one run"
    detail = str(causes[-1]).partition("\n")[0]
    return f"it is not whole in the Hugging Face cache ({detail}); connect to the network once, and try again"


def _local_fault(error: BaseException) -> str | None:
    """Of this machine's disk or certificates."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"the certificate of {constants.ENDPOINT} is not trusted ({error.verify_message}); "
            "if your network has its own, name its file in SSL_CERT_FILE"
        )
    if isinstance(error, ssl.SSLError) or not isinstance(error, OSError):
        return None
    if error.errno in NO_ROOM:
        return f"{constants.HF_HUB_CACHE} has no room for it; free some, or set HF_HOME"
    if error.errno in NOT_WRITABLE and error.filename:
        return f"{error.filename} cannot be written ({error.strerror}); set HF_HOME to a writable folder"
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Transformers and the Hub's client wrap the first error in several of their own."""
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
