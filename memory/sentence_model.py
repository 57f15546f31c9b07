"""The model that turns a text into a vector. Its libraries come with the `meaning` extra.

Models lie in the user's data folder under a digest of their files. A repo names one only by that
digest, so a cloned repo cannot bring a model of its own.
"""

import hashlib
import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workspace import files, user_folders
from workspace.errors import FileError, HarnessError

if TYPE_CHECKING:
    from numpy.typing import NDArray

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_MODEL_BYTES = 1024**3

_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_MAX_TOKENS = 256  # what the default model was trained on
_MAX_CHARACTERS = 4_000  # more than those tokens hold


def require_libraries() -> None:
    from workspace.installation import MEANING_LIBRARIES

    if not all(map(find_spec, MEANING_LIBRARIES)):
        raise HarnessError(
            "Search by meaning needs the extra `repo-harness[meaning]`. Install harness with it, "
            "as in `pipx install --force '.[meaning]'`."
        )


def download() -> Path:
    """The default model's folder. Nothing else in the memory uses the network."""
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(DEFAULT_MODEL, _WEIGHTS[0], revision=_REVISION)
        return Path(hf_hub_download(DEFAULT_MODEL, _TOKENIZER, revision=_REVISION)).parent
    except Exception as error:  # The hub's client lets those of its HTTP library through.
        raise HarnessError(
            f"Cannot fetch {DEFAULT_MODEL} from the model hub: {error}\n"
            "Without a network, copy the model here and pass --model FOLDER."
        ) from error


def install(source: Path) -> str:
    """Copy the model in `source` to the user's data folder, and return its id."""
    weights = next((source / name for name in _WEIGHTS if (source / name).is_file()), None)
    if weights is None or not (source / _TOKENIZER).is_file():
        raise FileError(source, f"holds no model: it needs {_TOKENIZER} and {_WEIGHTS[-1]}")
    parts = {_WEIGHTS[-1]: weights, _TOKENIZER: source / _TOKENIZER}
    contents = {n: files.read_bytes(p, MAX_MODEL_BYTES) or b"" for n, p in parts.items()}
    SentenceModel(weights, source / _TOKENIZER)  # One that does not run must replace nothing.
    model_id = hashlib.sha256(b"".join(contents.values())).hexdigest()[:16]
    for name, content in contents.items():
        files.write_atomic(_folder(model_id) / name, content)
    return model_id


def is_installed(model_id: str) -> bool:
    is_id = re.fullmatch(r"[0-9a-f]{16}", model_id)
    return bool(is_id) and (_folder(model_id) / _TOKENIZER).is_file()


def load(model_id: str) -> "SentenceModel":
    return SentenceModel(_folder(model_id) / _WEIGHTS[-1], _folder(model_id) / _TOKENIZER)


def _folder(model_id: str) -> Path:
    return user_folders.data_folder() / "models" / model_id


class SentenceModel:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read on import. The server calls nobody.
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # More would spin on the cores that the agent needs.
        options.log_severity_level = 4
        try:
            self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()
            self._session = onnxruntime.InferenceSession(
                weights, options, providers=["CPUExecutionProvider"]
            )
            self.width = len(self.embed("a trial"))
        except Exception as error:  # Both libraries raise plain exceptions.
            raise FileError(
                weights.parent, f"holds no sentence model that runs: {error}"
            ) from error

    def embed(self, text: str) -> "NDArray[Any]":
        """The mean of the tokens' vectors, of length 1.

        One text at a time: in a batch, a quantised model's result depends on the other texts.
        """
        import numpy
        from tokenizers import Truncation

        tokens = self._tokenizer.encode(
            text[:_MAX_CHARACTERS], padding=None, truncation=Truncation(_MAX_TOKENS)
        )
        known = {
            "input_ids": tokens.ids,
            "attention_mask": tokens.attention_mask,
            "token_type_ids": tokens.type_ids,
        }
        inputs = {
            wanted.name: numpy.array([known[wanted.name]], numpy.int64)
            for wanted in self._session.get_inputs()
        }
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return numpy.asarray(mean / (numpy.linalg.norm(mean) or 1), numpy.float32)
