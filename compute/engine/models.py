"""Pretrained models' files: from a folder, or from the Hugging Face hub, once. Nothing but their names is sent."""

import os
from pathlib import Path
from typing import Any

from clusterdeck.compute.engine import config
from clusterdeck.compute.engine.steps import announce


class Unavailable(Exception):
    """A model's file is not to be had. The message says why, to follow a colon."""


def _progress_bar(model: str) -> type:
    from tqdm import tqdm

    class Reported(tqdm):
        def __init__(self, *args: Any, total: int | None = None, initial: int = 0, **options: Any):
            super().__init__(disable=True, total=total, initial=initial)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            if (self.total or 0) > 2e6:
                announce(f"Fetching {model}, once ({self.total / 1e6:,.0f} MB)", self.n / self.total)

    return Reported


def portable_name(model: str) -> str:
    """What a file for other machines calls it: a folder by its own name, without the path."""
    return Path(os.path.abspath(model)).name if os.path.isdir(model) or os.path.isabs(model) else model


def _located(model: str) -> str:
    """The host's folder of this name, if it has one."""
    return next((one for one in config.current().models if portable_name(one) == model), model)


def fetch(model: str, filename: str, revision: str | None = None) -> Path:
    """One file of a model, given as a folder or a hub name. One that was fetched before needs no network."""
    if os.path.isdir(model := _located(model)):
        if not (path := Path(model, filename)).is_file():
            raise Unavailable(f"the folder has no {filename}")
        return path
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError

    try:
        if isinstance(cached := try_to_load_from_cache(model, filename, revision=revision), str):
            return Path(cached)
        return Path(hf_hub_download(model, filename, revision=revision, tqdm_class=_progress_bar(model)))
    except HFValidationError as error:
        raise Unavailable("it is neither a folder nor a name on the model hub") from error
    except HfHubHTTPError as error:
        raise Unavailable(f"the model hub does not offer its {filename}") from error
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise Unavailable("the model hub could not be reached, or the download could not be saved") from error


def edition(model: str) -> str:
    """Changes when a folder's files do, so that results of the old ones are not served. Empty for a hub name."""
    model = _located(model)
    files = sorted(Path(model).glob("*")) + sorted(Path(model).glob("onnx/*")) if os.path.isdir(model) else []
    return " ".join(str(file.stat().st_mtime_ns) for file in files if file.is_file())


def session(model: Path | bytes) -> Any:
    """An onnxruntime session on one thread, so that `in_parallel` can run a batch on each core."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it reports to its maker unless told this first
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors share no other base
        raise Unavailable("its weights are damaged, or are no ONNX model") from error
