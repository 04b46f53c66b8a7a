"""Serves the agent that the argument names."""

import asyncio
import sys
import threading

import cai_wu_agent as awkward
import finance_analyst as finance
import solo
import workshop
from workshop.skills import ORDER

from a2a_bindings import (
    Agent,
    ApiKeyVerifier,
    Context,
    DeferredSkill,
    Message,
    Outcome,
    Result,
    Worker,
    hand_over,
)


class Finance(finance.FinanceAnalystHandlers):
    async def ratios(
        self, quarter: finance.Quarter, context: finance.RatiosContext
    ) -> finance.RatiosOutput:
        profit = quarter.revenue_minor - quarter.cost_minor
        return finance.RatiosOutput(profit_minor=profit, margin=profit / quarter.revenue_minor)

    async def quarterly_report(
        self, request: finance.QuarterlyReportInput, context: finance.QuarterlyReportContext
    ) -> finance.QuarterlyReportOutput | Outcome:
        currency = request.currency or context.answers.get("currency")
        if currency is None:
            return context.ask("currency", "Which currency?")
        for quarter in request.quarters:
            await context.chunk(f"{request.company} {quarter.period}")
        revenue = sum(quarter.revenue_minor for quarter in request.quarters)
        return finance.QuarterlyReportOutput(currency=currency, revenue_minor=revenue)


class Awkward(awkward.CaiWuAgentHandlers):
    async def type(self, names: awkward.Names, context: awkward.TypeContext) -> awkward.Tree:
        return awkward.Tree(children=[awkward.Tree() for _ in names.class_ + names.self_])

    async def n_2fa_verify_v2(
        self, shape: awkward.Shape, context: awkward.N2faVerifyV2Context
    ) -> awkward.Task:
        return {shape.kind: int(shape.radius if shape.kind == "circle" else shape.side)}

    async def fan_yi(self, text: str, context: awkward.FanYiContext) -> list[awkward.Operator]:
        return [awkward.Operator(text), awkward.Operator.EMPTY]


class Workshop(workshop.WorkshopHandlers):
    async def act(self, script: workshop.ActInput, context: workshop.ActContext) -> int | Outcome:
        await context.progress("acting")
        await context.chunk(1)
        match script:
            case "fail":
                return Outcome.fail("out of glue")
            case "reject":
                return Outcome.reject("not today")
            case "crash":
                raise RuntimeError("secret-detail")
            case "bad-output":
                return -1
            case "bad-chunk":
                await context.chunk(-1)
            case "authorize" if context.message.text != "granted":
                return Outcome.require_auth("sign in")
            case "wait":
                await asyncio.Event().wait()
        return 7

    async def order(self, item: str, context: workshop.OrderContext) -> str | Outcome:
        if item == "later" and context.state is None:
            context.set_state("deferred")
            return Outcome.defer()
        await context.chunk(f"{len(context.answers)} answered")
        if context.answers.get("size", 13) == 13:
            return context.ask("size", "Which size?")
        if "gift wrap" not in context.answers:
            return context.ask("gift wrap", "Wrap it?")
        wrapping = "plain" if context.answers["gift wrap"] is None else "decided"
        return f"{item} {context.answers['size']} {wrapping}"

    async def notify(self, request: None, context: workshop.NotifyContext) -> None:
        pass

    async def stall(self, request: workshop.StallInput, context: workshop.StallContext) -> None:
        await asyncio.Event().wait()

    def vault(self, request: int, context: workshop.VaultContext) -> str:
        assert threading.current_thread() is not threading.main_thread()
        return context.caller.subject if context.caller else ""

    async def audit(self, request: workshop.AuditInput, context: workshop.AuditContext) -> str:
        return context.caller.subject if context.caller else ""


class Solo(solo.SoloHandlers):
    async def count(self, request: solo.Filter, context: solo.CountContext) -> solo.Filter:
        for file in context.files:
            await context.attach_file(file)
        context.output_metadata = context.input_metadata
        return request


async def chat(message: Message, context: Context) -> Result:
    if message.text.startswith("work "):
        _, verb, task_id = message.text.split()
        async with Worker("Workshop") as worker:
            order = DeferredSkill(ORDER, await worker.take(task_id))
            await order.chunk(f"packed {order.request}")
            for file in order.files:
                await order.attach_file(file)
            order.output_metadata = workshop.OrderOutputMetadata(desk=order.input_metadata.desk)
            await (order.ask("size", "Which size?") if verb == "ask" else order.finish("sent"))
        return None
    if "=" in message.text:
        return await hand_over(context, *message.text.split("=", 1))
    return Outcome.ask("Yes?") if message.text == "ask" else f"plain: {message.text}"


def agent(name: str) -> Agent:
    verifiers = {"apiKey": ApiKeyVerifier({"ann": "key-a"})}
    if name == "finance":
        return finance.FinanceAnalystAgent(Finance(), verifiers=verifiers)
    if name == "workshop":
        return workshop.WorkshopAgent(Workshop(), on_message=chat, verifiers=verifiers)
    if name == "solo":
        return solo.SoloAgent(Solo())
    return awkward.CaiWuAgent(Awkward())


if __name__ == "__main__":
    agent(sys.argv[1]).serve()
