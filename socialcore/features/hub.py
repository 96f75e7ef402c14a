"""Files from the Hugging Face hub, through its own client, and a clear error where that fails."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub.errors import GatedRepoError
from huggingface_hub.utils import http_backoff

from socialcore.errors import SocialcoreError
from socialcore.features.catalogue import NETWORKS
from socialcore.progress import say

TIMEOUT = 10  # seconds, for each of six tries


def hub_file(name: str, file: str, revision: str | None) -> Path:
    """Return the path of a hub model's file, which is downloaded on first use."""
    if not (hub.is_offline_mode() or hub.try_to_load_from_cache(name, file, revision=revision)):
        require_answer(name, file, revision)
    return Path(hub.hf_hub_download(name, file, revision=revision))


def require_answer(name: str, file: str, revision: str | None) -> None:
    """Raise if the hub stays silent. A download would take over six minutes to give up."""
    say(f"Waiting for the network {name}: its {file} comes from {hub.constants.ENDPOINT}…")
    url = hub.hf_hub_url(name, file, revision=revision)
    http_backoff("HEAD", url, timeout=TIMEOUT, retry_on_status_codes=(), follow_redirects=False)


@contextmanager
def hub_errors(name: str) -> Iterator[None]:
    """Turn any failure to load the model `name` into a SocialcoreError."""
    try:
        yield
    except Exception as error:  # the hub client's errors share no base class
        if isinstance(error, GatedRepoError):
            raise SocialcoreError(
                f"The network {name!r} is gated. Accept its terms at https://huggingface.co/{name}"
                ", then log in with `hf auth login`, or set $HF_TOKEN."
            ) from error
        cause = str(error).strip().partition("\n")[0]
        raise SocialcoreError(
            f"Cannot load the network {name!r} ({cause}). `network` is one of "
            f"{', '.join(NETWORKS)}, or a vision model on huggingface.co. Offline, copy a filled "
            "Hugging Face cache to $HF_HOME, or name a folder that holds the model."
        ) from error
