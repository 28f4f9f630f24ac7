"""What is known about each public dataset without downloading it."""

from dataclasses import dataclass

BOLT_ROOT = "CNIC-DSL/BOLT/2c935438b5506febcfd23e499e3de81868236b17/data"
BED_ROOT = (
    "yellowmessenger/ood-detection/bdc25b344e00c444ef280ee8c767480812981441"
    "/ood_detection/dataloaders/raw"
)


@dataclass(frozen=True)
class Entry:
    """`folder` is the dataset's name under its repository's root."""

    folder: str
    summary: str
    citation: str
    licence: str = "not established"
    language: str = "en"


BOLT_DATASETS = {
    "20ng": Entry(
        "20NG",
        "Usenet posts from 20 groups, without the labels that leaked into them.",
        "Lang (1995)",
    ),
    "20ng-paper": Entry(
        "20NG", "The same posts as published, where each starts with its label.", "Lang (1995)"
    ),
    "thucnews": Entry(
        "thucnews", "News articles on 14 topics.", "Sun, Li, Guo et al. (2016)", language="zh"
    ),
    "yahoo": Entry("Yahoo", "Questions and answers on 10 topics.", "Zhang, Zhao and LeCun (2015)"),
    "x-topic": Entry(
        "X-Topic",
        "Posts in four languages, with 49 labels.",
        "Antypas, Ushio, Barbieri and Camacho-Collados (2024)",
        language="mul",
    ),
    "banking": Entry(
        "banking", "Requests to a bank, with 77 intents.", "Casanueva et al. (2020)", "CC BY 4.0"
    ),
    "clinc": Entry(
        "clinc", "Requests to an assistant, with 150 intents.", "Larson et al. (2019)", "CC BY 3.0"
    ),
    "stackoverflow": Entry(
        "stackoverflow", "Titles of programming questions, with 20 tags.", "Xu et al. (2015)"
    ),
    "hwu": Entry(
        "hwu",
        "Requests to a home assistant, with 64 intents.",
        "Liu, Eshghi, Swietojanski and Rieser (2019)",
        "CC BY 4.0",
    ),
    "trec": Entry(
        "TREC", "Questions, with 47 types of answer.", "Li and Roth (2002); Hovy et al. (2001)"
    ),
    "ecdt": Entry(
        "ecdt",
        "Requests to an assistant, with 31 intents.",
        "Zhang, Chen, Che, Hu and Liu (2017)",
        language="zh",
    ),
    "mcid": Entry("mcid", "Questions about COVID-19, with 16 intents.", "Arora et al. (2020)"),
    "dbpedia": Entry(
        "DBPedia",
        "Wikipedia abstracts in 219 classes.",
        "The DBpedia project (Lehmann et al.) and Wikipedia's authors",
    ),
}

BED_DATASETS = {
    "clinc150": Entry(
        "clinc150",
        "Requests with 150 intents, and others that are out of scope.",
        "Larson et al. (2019)",
        "CC BY 3.0",
    ),
    "rostd": Entry(
        "rostd",
        "Requests with 3 intents, and others that are out of scope.",
        "Gangal, Arora, Einolghozati and Gupta (2020); Schuster et al. (2019)",
    ),
    "snips": Entry(
        "snips",
        "Requests with 6 intents, and a seventh that counts as out of scope.",
        "Coucke et al. (2018)",
        "CC0 1.0",
    ),
}
