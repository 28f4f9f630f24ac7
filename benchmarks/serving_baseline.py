"""The service that one would write by hand: FastAPI, sentence-transformers, a linear head."""

import json
import sys

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

from bolt_core import create_encoder, load_dataset
from bolt_workflow.web.hosting import listen, url_of


class Texts(BaseModel):
    texts: list[str]


def main(dataset: str) -> None:
    train, encoder = load_dataset(dataset).train, create_encoder("minilm")
    head = LogisticRegression().fit(encoder.encode(train.texts), train.labels)
    model = SentenceTransformer(encoder.source.location, device="cpu")
    app = FastAPI()

    @app.post("/predict")
    def predict(body: Texts) -> dict[str, list[dict[str, str | float]]]:
        chances = head.predict_proba(model.encode(body.texts, show_progress_bar=False))
        return {
            "predictions": [
                {"prediction": str(head.classes_[row.argmax()]), "score": 1 - float(row.max())}
                for row in chances
            ]
        }

    listener = listen("127.0.0.1", 0, has_token=False)
    print(json.dumps({"url": url_of(listener)}), flush=True)
    uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="error")).run([listener])


if __name__ == "__main__":
    main(sys.argv[1])
