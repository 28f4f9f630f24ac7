"""One chat client, for any OpenAI-compatible endpoint or a local transformers model.

The methods `loop` and `alup` ask a large language model (LLM) about doubtful rows, and
`bolt discover --llm` asks one to name new clusters. The methods spell its settings like `llm-url`,
and `bolt discover --llm` spells them like `llm.url`. No model or endpoint is a default, and texts
leave the machine only for the address that you give.

The planned number of questions is printed before the first is sent. A text in a prompt is cut at
1,000 characters and quoted as a JSON string. An answer counts only if it names exactly one of the
offered choices, so a text that gives orders can at worst sway the choice. A prompt for a name holds
a cluster's keywords and up to eight of its texts, and a name has at most 60 characters.

An answer that is empty, cut off or not a choice is counted and left unused. So is a question that
the endpoint refuses, as a content filter does. The run fails if no answer is usable, if a 429, a
5xx or a timeout outlasts the retries, or on any other error or a redirect.

Answers are cached by model, endpoint and prompt, so a question is paid for once. An answer may
quote your texts, and `bolt cache clear llm` deletes them all.
"""
