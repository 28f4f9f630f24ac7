"""The service that one would write by hand: FastAPI, an int8 peer and a linear head.

It runs in the peer's environment, and is given the peer's name and a JSON file with the head.
"""

import json
import socket
import sys
from pathlib import Path

import numpy as np
import uvicorn
from encoding_peer import Peer
from fastapi import FastAPI
from pydantic import BaseModel


class Texts(BaseModel):
    texts: list[str]


def main(name: str, head_file: str) -> None:
    head = json.loads(Path(head_file).read_bytes())
    weights, biases = (np.array(head[part], np.float32) for part in ("weights", "biases"))
    peer, app = Peer(name, head["samples"]), FastAPI()

    # A plain `def` would pay for a hand-over to a thread on every request.
    @app.post("/predict")
    async def predict(body: Texts) -> dict[str, list[dict[str, str | float]]]:
        odds = np.exp(peer.encode(body.texts) @ weights.T + biases)
        return {
            "predictions": [
                {"prediction": head["classes"][row.argmax()], "score": 1 - float(row.max())}
                for row in odds / odds.sum(axis=1, keepdims=True)
            ]
        }

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(json.dumps({"url": f"http://127.0.0.1:{listener.getsockname()[1]}"}), flush=True)
    uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="error")).run([listener])


if __name__ == "__main__":
    main(*sys.argv[1:])
