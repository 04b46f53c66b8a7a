/** What only a TypeScript handler can do. The rest is in conformance/test_handlers.py. */

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { type TestContext, test } from "node:test";
import { Client, type Message, Role, type Task, TaskState, textOf } from "a2a-bindings";
import { Agent, type Context, type Handler, Outcome, ReadyContext } from "a2a-bindings/server";
import { createStore } from "a2a-bindings/store";

function connect(t: TestContext, handler: Handler): Promise<Client> {
  const agent = new Agent("test", handler, { logger: { info() {}, warn() {}, error() {} } });
  t.after(() => agent.drain());
  return Client.connect(agent);
}

function asTask(answer: Task | Message): Task {
  assert("status" in answer);
  return answer;
}

test("chunks that are not awaited keep their order", async (t) => {
  const texts = Array.from({ length: 5000 }, (_, index) => `${index} `);
  const client = await connect(t, async (_, context) => {
    for (const text of texts) context.chunk(text);
  });

  assert.equal(textOf(asTask(await client.send("go"))), texts.join(""));
});

test("a result that is not content fails the task", async (t) => {
  const circular: Record<string, unknown> = {};
  circular.self = circular;
  for (const result of [{ a: 1 }, 7, { data: 1n }, { data: circular }, { raw: "!" }]) {
    const client = await connect(t, () => result as never);
    assert.equal(asTask(await client.send("go")).status.state, TaskState.Failed);
  }
});

test("half of a surrogate pair is not stored, since other languages cannot read it", async (t) => {
  const client = await connect(t, () => ["🙂".slice(0, 1), "\\ud83d"]);

  assert.equal(textOf(asTask(await client.send("go"))), "\ufffd\\ud83d");
});

test("a handler that ignores a cancel changes nothing", async (t) => {
  let started: (context: Context) => void;
  const running = new Promise<Context>((resolve) => {
    started = resolve;
  });
  const client = await connect(t, async (_, context) => {
    started(context);
    await once(context.signal, "abort");
    context.chunk("not awaited");
    return "too late";
  });

  const sending = client.send("go");
  const context = await running;
  const canceled = await client.cancelTask({ id: context.taskId });

  assert.deepEqual([canceled.status.state, canceled.artifacts], [TaskState.Canceled, undefined]);
  assert.deepEqual(await sending, canceled);
  await assert.rejects(context.progress("late"), { name: "AbortError" });
  assert.deepEqual(await client.getTask({ id: canceled.id }), canceled);
});

test("a ready context shows a handler's task and its exception", async () => {
  const handler: Handler = async (message, context) => {
    await context.chunk((await context.conversation()).map(textOf).join());
    context.setState(JSON.parse(textOf(message)));
    return Outcome.ask("More?");
  };
  const context = new ReadyContext("2", { conversation: [new ReadyContext("before").message] });

  const task = await context.taskAfter(await handler(context.message, context));

  assert.deepEqual(
    [task.status.state, textOf(task), context.state],
    [TaskState.InputRequired, "before", 2],
  );
  const broken = new ReadyContext("{");
  await assert.rejects(async () => handler(broken.message, broken), SyntaxError);
});

async function deferring(t: TestContext) {
  const store = createStore("memory:");
  const agent = new Agent("test", () => Outcome.defer(), { store });
  t.after(() => agent.drain());
  const client = await Client.connect(agent);
  const send = async (taskId?: string) => {
    const message = { messageId: randomUUID(), taskId, role: Role.User, parts: [{ text: "go" }] };
    const { task } = await client.sendMessage({
      message,
      configuration: { returnImmediately: true },
    });
    assert(task);
    return task.id;
  };
  return { store, agent, client, send, id: await send() };
}

test("a worker's chunk that was not stored has not begun its artifact", async (t) => {
  const { store, agent, client, id } = await deferring(t);
  const work = await agent.take(id);

  t.mock.method(store, "write", () => Promise.reject(new RangeError()), { times: 1 });
  await assert.rejects(work.chunk("a", { name: "report" }), RangeError);
  assert.equal(await work.chunk("a", { name: "report" }), true);

  assert.equal((await client.getTask({ id })).artifacts?.[0]?.name, "report");
});

test("a handle is good for one turn", async (t) => {
  const { agent, send, id } = await deferring(t);
  const [stale, other] = [await agent.take(id), await agent.take(id)];
  assert((await other.progress("Begun")) && (await stale.finish(Outcome.ask("Go on?"))));
  await send(id);

  assert(await stale.canceled());
  assert.deepEqual([await stale.finish("stale"), await other.finish("stale")], [false, false]);
  assert(await (await agent.take(id)).finish("fresh"));
});
