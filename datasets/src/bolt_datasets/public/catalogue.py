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
        "20NG", "Usenet posts, 20 groups, without leaked labels and twins.", "Lang (1995)"
    ),
    "20ng-paper": Entry(
        "20NG", "Usenet posts as published: each starts with its label.", "Lang (1995)"
    ),
    "thucnews": Entry(
        "thucnews", "News articles, 14 topics.", "Sun, Li, Guo et al. (2016)", language="zh"
    ),
    "yahoo": Entry("Yahoo", "Questions and answers, 10 topics.", "Zhang, Zhao and LeCun (2015)"),
    "x-topic": Entry(
        "X-Topic",
        "Posts in four languages, 49 labels.",
        "Antypas, Ushio, Barbieri and Camacho-Collados (2024)",
        language="mul",
    ),
    "banking": Entry(
        "banking", "Banking requests, 77 intents.", "Casanueva et al. (2020)", "CC BY 4.0"
    ),
    "clinc": Entry(
        "clinc", "Requests to an assistant, 150 intents.", "Larson et al. (2019)", "CC BY 3.0"
    ),
    "stackoverflow": Entry("stackoverflow", "Question titles, 20 tags.", "Xu et al. (2015)"),
    "hwu": Entry(
        "hwu",
        "Requests to a home assistant, 64 intents.",
        "Liu, Eshghi, Swietojanski and Rieser (2019)",
        "CC BY 4.0",
    ),
    "trec": Entry("TREC", "Questions, 47 answer types.", "Li and Roth (2002); Hovy et al. (2001)"),
    "ecdt": Entry(
        "ecdt",
        "Requests to an assistant, 31 intents.",
        "Zhang, Chen, Che, Hu and Liu (2017)",
        language="zh",
    ),
    "mcid": Entry("mcid", "Questions about COVID-19, 16 intents.", "Arora et al. (2020)"),
    "dbpedia": Entry(
        "DBPedia",
        "Wikipedia abstracts, 219 classes.",
        "The DBpedia project (Lehmann et al.) and Wikipedia's authors",
    ),
}

BED_DATASETS = {
    "clinc150": Entry(
        "clinc150", "150 intents, with out-of-scope requests.", "Larson et al. (2019)", "CC BY 3.0"
    ),
    "rostd": Entry(
        "rostd",
        "3 intents, with out-of-scope requests.",
        "Gangal, Arora, Einolghozati and Gupta (2020); Schuster et al. (2019)",
    ),
    "snips": Entry(
        "snips", "6 intents, with a seventh as out of scope.", "Coucke et al. (2018)", "CC0 1.0"
    ),
}
