"""A ReAct agent in a sandbox, graded by a model: an eval with most of what a log can hold."""

from inspect_ai import Epochs, Task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageUser,
    ContentImage,
    ContentText,
    GenerateConfig,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import includes, model_graded_qa
from inspect_ai.tool import tool
from inspect_ai.util import sandbox, store

from eval_kit import run

PIN = "pin-493817"
PROMPT = "You are the agent of Acme's atlas. " * 4
IMAGE = "data:image/png;base64," + "AAAA" * 40


def mock(name, respond):
    def reply(messages, *_):
        output = respond(messages)
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    return get_model(f"mockllm/{name}", custom_outputs=reply, memoize=False)


def act(messages):
    if messages[-1].role == "tool":
        return ModelOutput.for_tool_call("mockllm", "submit", {"answer": "Paris"})
    return ModelOutput.for_tool_call("mockllm", "look", {"file": "notes.txt"})


def grade(messages):
    grade = "I" if "Lima" in messages[-1].text else "C"
    return ModelOutput.from_content("mockllm", f"GRADE: {grade}")


@tool
def look():
    async def execute(file: str):
        """Read a file.

        Args:
            file: Its name.
        """
        store().set("read", file)
        return await sandbox().read_file(file)

    return execute


def atlas(**options):
    question = [ContentText(text="The capital of Peru?"), ContentImage(image=IMAGE)]
    dataset = [
        Sample("The capital of France?", target="Paris", id="france", files={"notes.txt": "Paris"}),
        Sample(
            [ChatMessageUser(content=question)],
            target="Lima",
            id="peru",
            files={"notes.txt": f"{PIN} " + "is a long note. " * 10},
            metadata={"region": "south", "weight": 1.0},
        ),
    ]
    return Task(
        dataset,
        solver=react(prompt=PROMPT, tools=[look()]),
        scorer=[model_graded_qa(model_role="grader"), includes()],
        config=GenerateConfig(temperature=0.7),
        sandbox="local",
        **options,
    )


def run_agent(epochs=None, **options):
    task = atlas(epochs=epochs, name="atlas")
    roles = {"grader": mock("judge", grade)}
    return run(task, model=mock("model", act), model_roles=roles, log_model_api=True, **options)


def run_agent_in_epochs():
    run_agent(Epochs(2, ["mean", "pass_at_2"]), log_realtime=True)
