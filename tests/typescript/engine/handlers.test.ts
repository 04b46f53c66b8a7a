/** What a TypeScript handler can do. The conformance suite covers what the scripted agent shows. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { type TestContext, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import {
  type AgentCard,
  Client,
  InvalidParamsError,
  type Message,
  type Task,
  TaskState,
  textOf,
  UnauthenticatedError,
} from "a2a-bindings";
import {
  type Admit,
  Agent,
  type AgentOptions,
  apiKeyVerifier,
  type Context,
  defaultCard,
  type Handler,
  Outcome,
} from "a2a-bindings/server";

const echo: Handler = (message) => message.parts;

function connect(
  t: TestContext,
  handler: Handler | { admit: Admit },
  { card = "test", ...options }: AgentOptions & { card?: string | AgentCard } = {},
): Promise<Client> {
  const logger = { info() {}, warn() {}, error() {} };
  const agent = new Agent(card, handler, { anonymousListing: true, logger, ...options });
  t.after(() => agent.drain());
  return Client.connect(agent);
}

function asTask(answer: Task | Message): Task {
  assert("status" in answer);
  return answer;
}

test("named artifacts interleave and are replaced", async (t) => {
  const client = await connect(t, async (_, context) => {
    for (const text of "ab") {
      await context.chunk(text, { name: "lower" });
      await context.chunk(text.toUpperCase(), { name: "upper" });
    }
    await context.attach("draft", { name: "summary" });
    await context.attach("final", { name: "summary" });
    await context.attach([]);
    return "result";
  });

  const { id, artifacts = [] } = asTask(await client.run("go").result());

  assert.deepEqual(artifacts, (await client.getTask({ id })).artifacts);
  assert.deepEqual(
    artifacts.map((artifact) => `${artifact.name}: ${textOf(artifact)}`),
    ["lower: ab", "upper: AB", "summary: final", "undefined: result"],
  );
});

test("a chunk that has gone out is followed by a closing one", async (t) => {
  const client = await connect(t, async (message, context) => {
    await context.chunk("a");
    await context.chunk("b", { last: textOf(message) === "explicit" });
    await delay(10);
  });
  const updatesOf = async (text: string) => {
    const updates = [];
    for await (const { artifactUpdate: update } of client.run(text)) {
      if (update) updates.push(`${textOf(update.artifact)}${update.lastChunk ? "." : ""}`);
    }
    return updates;
  };

  assert.deepEqual(await updatesOf("explicit"), ["a", "b."]);
  assert.deepEqual(await updatesOf("automatic"), ["a", "b", "."]);
});

test("chunks that are not awaited keep their order", async (t) => {
  const texts = Array.from({ length: 5000 }, (_, index) => `${index} `);
  const client = await connect(t, async (_, context) => {
    for (const text of texts) context.chunk(text);
  });

  assert.equal(textOf(asTask(await client.send("go"))), texts.join(""));
});

test("the history holds questions and answers, but no progress", async (t) => {
  const client = await connect(t, async (_, context) => {
    await context.progress("working");
    return context.task ? context.history.map(textOf).join() : Outcome.ask("Why?");
  });

  const asked = asTask(await client.send("first"));
  const task = asTask(await client.send("because", { taskId: asked.id }));

  assert.equal(textOf(task), "first,Why?");
  assert.deepEqual(task.history?.map(textOf), ["first", "Why?", "because"]);
});

test("a reply leaves no task unless the caller has seen one", async (t) => {
  const client = await connect(t, async (message, context) => {
    if (textOf(message) === "report") await context.progress("thinking");
    await delay(100);
    return Outcome.reply("hi");
  });

  assert("role" in (await client.send("slow")));
  assert.equal((await client.listTasks({})).totalSize, 0);
  assert.deepEqual(asTask(await client.send("report")).status.message?.parts, [{ text: "hi" }]);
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

test("admission refuses before anything is stored, and sets the timeout", async (t) => {
  const admit: Admit = (message) => {
    if (textOf(message) === "bad") throw new InvalidParamsError("No.");
    return { handler: () => new Promise<void>(() => {}), timeoutSeconds: 0.01 };
  };
  const client = await connect(t, { admit });

  await assert.rejects(client.send("bad"), InvalidParamsError);
  assert.equal((await client.listTasks({})).totalSize, 0);
  const { status } = asTask(await client.send("slow"));
  assert.deepEqual(status.message?.parts, [{ text: "The task timed out." }]);
});

test("a caller needs what every skill needs, unless admission narrows that", async (t) => {
  const card = defaultCard("open");
  const securityRequirements = [{ schemes: { key: {} } }];
  card.securitySchemes = { key: { apiKeySecurityScheme: { location: "header", name: "X-Key" } } };
  card.skills.push({ id: "closed", name: "n", description: "d", tags: [], securityRequirements });
  const options = { card, verifiers: { key: apiKeyVerifier({ ann: "key-a" }) } };
  const admit: Admit = (message) => ({ handler: echo, skills: [textOf(message)] });
  const plain = await connect(t, echo, options);
  const narrowed = await connect(t, { admit }, options);

  await assert.rejects(plain.send("open"), UnauthenticatedError);
  assert.equal(textOf(await plain.send("open", { headers: { "X-Key": "key-a" } })), "open");
  assert.equal(textOf(await narrowed.send("open")), "open");
  await assert.rejects(narrowed.send("closed"), UnauthenticatedError);
});

test("hooks surround the handlers", async () => {
  const calls: string[] = [];
  const hooks = { onStart: () => calls.push("start"), onStop: () => calls.push("stop") };
  const agent = new Agent("test", async () => void calls.push("handle"), hooks);

  await (await Client.connect(agent)).send("go");
  await agent.drain();

  assert.deepEqual(calls, ["start", "handle", "stop"]);
});
