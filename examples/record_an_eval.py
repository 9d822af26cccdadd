"""A real Inspect eval of a scripted model that gets one answer wrong.

Run `counterfoil keygen signing.key` first. The eval is signed into receipts.jsonl.
"""

import os

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match

CAPITALS = {"France": "Paris", "Australia": "Canberra", "Peru": "Lima"}
ANSWERS = ["Paris", "Sydney", "Lima"]


def main():
    # These settings are all that the hook needs. They usually come from the shell or from `.env`.
    os.environ["CORRLOG_SIGNING_KEY"] = ""  # so that no key of yours signs this example
    os.environ["CORRLOG_SIGNING_KEY_FILE"] = "signing.key"
    os.environ["CORRLOG_RECEIPTS_PATH"] = "receipts.jsonl"

    samples = [
        Sample(f"What is the capital of {country}?", target=city, id=country)
        for country, city in CAPITALS.items()
    ]
    outputs = [ModelOutput.from_content("mockllm", answer) for answer in ANSWERS]
    for output in outputs:
        output.usage = ModelUsage()  # without it, Inspect downloads a tokenizer
    eval(
        Task(samples, scorer=match(), name="capitals"),
        model=get_model("mockllm/model", custom_outputs=outputs),
        max_samples=1,
        log_dir="logs",
        display="none",
    )


if __name__ == "__main__":
    main()
