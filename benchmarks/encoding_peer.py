"""`minilm` in int8, as ONNX Runtime and OpenVINO document it. It imports nothing of BOLT.

Each peer runs in an environment of its own. As a script, this reads a list of texts from each
line of standard input, and answers with the CPU seconds that encoding them took.
"""

import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL, ONNX_MODEL = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
MAX_LENGTH, HEADS, WIDTH = 256, 12, 384
THREADS = int(os.environ.get("OMP_NUM_THREADS", 0))


def onnxruntime(_):
    """The transformer optimiser's fused graph, then dynamic quantisation."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime as ort
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    exact = hf_hub_download(ONNX_MODEL, "onnx/model.onnx")
    # Any other level imports torch, for rewrites that the session makes anyway.
    fused = optimize_model(exact, "bert", HEADS, WIDTH, opt_level=0)
    assert fused.is_fully_optimized()
    options = ort.SessionOptions()
    options.intra_op_num_threads = THREADS
    with TemporaryDirectory() as scratch:
        file = Path(scratch, "int8.onnx")
        fused.model.opset_import.add(domain="com.microsoft", version=1)
        quantize_dynamic(fused.model, file, extra_options={"DefaultTensorType": TensorProto.FLOAT})
        session = ort.InferenceSession(file, options)
    types = {i.name: np.int32 if "int32" in i.type else np.int64 for i in session.get_inputs()}
    return lambda inputs: session.run(None, {k: v.astype(types[k]) for k, v in inputs.items()})[0]


def openvino(samples):
    """NNCF's static quantisation for transformers. The rest runs in bf16 where the CPU has it."""
    os.environ["CI"] = "true"  # This turns off its telemetry.
    import nncf
    import openvino as ov

    core = ov.Core()
    model = core.read_model(hf_hub_download(ONNX_MODEL, "onnx/model.onnx"))
    model = nncf.quantize(model, nncf.Dataset(samples), model_type=nncf.ModelType.TRANSFORMER)
    compiled = core.compile_model(model, "CPU", {"INFERENCE_NUM_THREADS": THREADS})
    request = compiled.create_infer_request()
    return lambda inputs: request.infer(inputs, share_inputs=True, share_outputs=True)[0]


class Peer:
    """`samples` are texts for a peer that calibrates its scales."""

    def __init__(self, name, samples):
        self._tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_LENGTH)
        prepare = {"onnxruntime": onnxruntime, "openvino": openvino}[name]
        with redirect_stdout(sys.stderr):
            self._run = prepare([_padded([ids]) for ids in self._tokens(samples)])

    def encode(self, texts, batch_size=32):
        """Batches are sorted by their number of tokens, so that they hold little padding."""
        tokens, vectors = self._tokens(texts), np.empty((len(texts), WIDTH), np.float32)
        order = np.argsort([len(ids) for ids in tokens])
        for start in range(0, len(texts), batch_size):
            rows = order[start : start + batch_size]
            inputs = _padded([tokens[row] for row in rows])
            mask = inputs["attention_mask"][:, None].astype(np.float32)
            vectors[rows] = (mask @ self._run(inputs))[:, 0]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def _tokens(self, texts):
        return [found.ids for found in self._tokenizer.encode_batch_fast(texts)]


def _padded(tokens):
    ids = np.zeros((len(tokens), max(map(len, tokens))), np.int64)
    for row, each in zip(ids, tokens, strict=True):
        row[: len(each)] = each
    mask = (ids > 0).astype(np.int64)
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


if __name__ == "__main__":
    peer = Peer(sys.argv[1], json.loads(input()))
    for line in sys.stdin:
        job, started = json.loads(line), process_time()
        vectors = peer.encode(**job)
        seconds = process_time() - started
        print(json.dumps({"seconds": seconds, "vectors": vectors.tolist()}), flush=True)
