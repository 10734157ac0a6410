"""Serve a small embedding model on loopback, at an OpenAI-compatible /v1/embeddings.

    pip install onnxruntime 'tokenizers>=1' huggingface_hub numpy
    python eval/embed_server.py --port 8091

The model is a Hugging Face repository, or a folder, that holds tokenizer.json and
the ONNX export of a sentence encoder that uses mean pooling.
"""

import argparse
import base64
import contextlib
import json
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

MAX_BODY_BYTES = 8 << 20
MAX_TEXTS = 2048
MAX_TOKENS = 256


def locate(model: str, name: str) -> str:
    """Return the path of one of the model's files, downloading it if need be."""
    if Path(model).is_dir():
        return str(Path(model, name))
    return str(hf_hub_download(model, name))


class Encoder:
    """A sentence encoder that runs on the CPU."""

    def __init__(self, model: str, weights: str, threads: int) -> None:
        self.name = model
        tokenizer = Tokenizer.from_file(locate(model, "tokenizer.json"))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(
            locate(model, weights), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._lock = threading.Lock()

    def encode(self, text: str) -> tuple[NDArray[np.float32], int]:
        """Return the unit vector of text and the number of tokens read.

        Texts run one at a time, so that a vector never depends on its batch.
        """
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        with self._lock:
            states = self._session.run(None, {k: feed[k] for k in self._inputs})[0]
        vector = states[0].mean(axis=0)
        return (vector / np.linalg.norm(vector)).astype("<f4"), ids.size


def answer(encoder: Encoder, request: object) -> dict[str, object]:
    """Answer an embeddings request, or raise ValueError if it is malformed."""
    fields = request if isinstance(request, dict) else {}
    texts = fields.get("input")
    if isinstance(texts, str):
        texts = [texts]
    if not (isinstance(texts, list) and 0 < len(texts) <= MAX_TEXTS and all(isinstance(text, str) for text in texts)):
        raise ValueError(f"input must be a string or a list of 1 to {MAX_TEXTS}")
    data = []
    total = 0
    for index, text in enumerate(texts):
        vector, tokens = encoder.encode(text.encode(errors="replace").decode())
        total += tokens
        embedding = (
            base64.b64encode(vector.tobytes()).decode()
            if fields.get("encoding_format") == "base64"
            else vector.tolist()
        )
        data.append({"object": "embedding", "index": index, "embedding": embedding})
    usage = {"prompt_tokens": total, "total_tokens": total}
    return {"object": "list", "model": encoder.name, "data": data, "usage": usage}


def handler_for(encoder: Encoder) -> type[BaseHTTPRequestHandler]:
    """Return a request handler that answers with encoder."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            if self.path != "/v1/embeddings":
                self.refuse(HTTPStatus.NOT_FOUND, "only /v1/embeddings is served")
                return
            try:
                length = int(self.headers.get("Content-Length", "0"))
                if not 0 < length <= MAX_BODY_BYTES:
                    raise ValueError(f"the body must be 1 to {MAX_BODY_BYTES} bytes")
                body = answer(encoder, json.loads(self.rfile.read(length)))
            except ValueError as error:
                self.refuse(HTTPStatus.BAD_REQUEST, str(error))
            else:
                self.reply(HTTPStatus.OK, body)

        def refuse(self, status: HTTPStatus, message: str) -> None:
            error = {"message": message, "type": "invalid_request_error"}
            self.reply(status, {"error": error})

        def reply(self, status: HTTPStatus, body: object) -> None:
            payload = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(payload)))
            self.end_headers()
            self.wfile.write(payload)

    return Handler


def main() -> None:
    """Serve until interrupted."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="Xenova/all-MiniLM-L6-v2")
    parser.add_argument("--weights", default="onnx/model.onnx", help="the ONNX file")
    parser.add_argument("--port", type=int, default=8091, help="0 picks a free one")
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    encoder = Encoder(args.model, args.weights, args.threads)
    with ThreadingHTTPServer(("127.0.0.1", args.port), handler_for(encoder)) as server:
        print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            server.serve_forever()


if __name__ == "__main__":
    main()
