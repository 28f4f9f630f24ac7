"""The specs of the published discovery methods that ask a language model."""

from bolt_core import Access
from bolt_gcd.published.specs import ACCESS, COMMON_DEPARTURES, discovery_spec
from bolt_llm.discovery import options

_DEPARTURES = (
    "An outage fails the run. An answer that cannot be read is counted and left unused.",
    "The prompts are our own, quote the original texts, and assume no domain unless llm-topic "
    "names one.",
    "The best epoch is always restored.",
    *COMMON_DEPARTURES,
)

GUIDED = (
    discovery_spec(
        name="loop",
        summary="It draws each text towards a neighbour, which a language model picks for "
        "doubtful texts.",
        citation="An et al., Findings of ACL 2024, "
        "Generalized Category Discovery with Large Language Models in the Loop",
        target="bolt_llm.discovery.loop:Loop",
        settings=options.LoopSettings,
        access=ACCESS | {Access.LLM},
        departures=(
            "A row has 50 neighbours on every dataset. The BOLT paper's code uses 50 to 500.",
            "Entropy is measured on the cluster assignments. The BOLT paper's code takes a second "
            "softmax first.",
            "A row is never offered as its own partner.",
            "No unlabelled row's class is read. The BOLT paper's code reads that of the first one.",
            *_DEPARTURES,
        ),
    ),
    discovery_spec(
        name="alup",
        summary="A language model labels each cluster's most uncertain text, and that label "
        "spreads.",
        citation="Liang et al., NAACL 2024, Actively Learn from LLMs with Uncertainty "
        "Propagation for Generalized Category Discovery",
        target="bolt_llm.discovery.alup:Alup",
        settings=options.GuidedSettings,
        access=ACCESS | {Access.LLM},
        departures=(
            "Only labelled rows match clusters to classes. The BOLT paper's code uses the hidden "
            "labels too.",
            "The prompt's worked examples are labelled rows. The BOLT paper's code quotes new "
            "classes and test rows.",
            "Known classes and new clusters share one set of ids.",
            "In the last stage, the number of neighbours shrinks with the share of rows that are "
            "trained on.",
            *_DEPARTURES,
        ),
    ),
)
