"""What only Python's typed client shows: blocking calls, cancellation and a newer agent."""

import asyncio
import importlib

import pytest

from a2a_bindings import (
    Agent,
    InputRequiredError,
    InvalidAgentResponseError,
    InvalidParamsError,
    Outcome,
    Part,
    TaskCanceledError,
    TaskRejectedError,
    blocking_timeout,
)

RATIOS_OUTPUT = "application/vnd.finance-analyst.ratios.output.v1+json"


@pytest.fixture
def stubs(build_of, monkeypatch):
    monkeypatch.syspath_prepend(build_of("python").folder / "stubs")
    return importlib.import_module


@pytest.fixture
def url(server_of):
    return server_of("python", "workshop").url


def test_a_blocking_client(stubs, url):
    workshop = stubs("workshop")
    with workshop.BlockingWorkshopClient.connect(url) as client:

        def size(question):
            # A callback may block, even on this very client.
            return client.act("finish").result()

        order = client.order("mug", answers={"size": size})
        assert order.task_id
        with pytest.raises(InputRequiredError) as asked:
            order.result()
        later = client.follow_order(order.task_id, answers={"gift wrap": True})

        assert asked.value.question.name == "gift wrap"
        assert list(later) == ["0 answered", "1 answered", "2 answered"]
        assert later.result() == "mug 7 decided"
        with pytest.raises(TaskRejectedError, match="not today"):
            list(client.act("reject"))
        with pytest.raises(InvalidParamsError):
            client.act("no such script")


def test_a_blocking_call_can_be_bounded_and_then_canceled(stubs, url):
    with stubs("workshop").BlockingWorkshopClient.connect(url) as client:
        call = client.act("wait")
        with pytest.raises(TimeoutError), blocking_timeout(0.01), call:
            call.result()
        call.cancel()

        with pytest.raises(TaskCanceledError):
            call.result()


def test_a_misspelt_option_is_refused(stubs, url):
    with stubs("workshop").BlockingWorkshopClient.connect(url) as client:
        with pytest.raises(TypeError, match="no option 'on_progres'"):
            client.act("finish", on_progres=print)
        with pytest.raises(TypeError, match="no option 'message_id'"):
            client.follow_act("t", message_id="1")


async def test_a_call_that_is_given_up_on_can_be_awaited_again(stubs, url):
    async with stubs("workshop").WorkshopClient.connect(url) as client:
        call = client.act("wait")
        assert await anext(call) == 1
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(call, 0.01)
        await call.cancel()

        with pytest.raises(TaskCanceledError):
            await call


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (Part(data={"profitMinor": 1.0, "margin": 1, "tax": 2}, media_type=RATIOS_OUTPUT), 1),
        (Outcome.reply(Part(data={"profitMinor": 2, "margin": 1}, media_type=RATIOS_OUTPUT)), 2),
        (Part(data={"profit": 1, "margin": 1}, media_type=RATIOS_OUTPUT), "/profitMinor"),
        (Part(data={"profitMinor": 1, "margin": 1}), "completed with no"),
    ],
    ids=["added field", "reply with no task", "renamed field", "no media type"],
)
async def test_the_result_of_another_implementation(stubs, result, expected):
    finance = stubs("finance_analyst")
    quarter = finance.Quarter(period="2026-Q1", revenue_minor=1, cost_minor=0)

    async def answer(message, context):
        return result

    async with finance.FinanceAnalystClient.connect(Agent("other", answer)) as client:
        if isinstance(expected, int):
            assert (await client.ratios(quarter)).profit_minor == expected
        else:
            with pytest.raises(InvalidAgentResponseError, match=expected):
                await client.ratios(quarter)
