/** One signal bounds a whole run or typed call, and leaves nothing behind. */

import assert from "node:assert/strict";
import { getEventListeners, once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { type TestContext, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { Client, SkillCall, TaskState } from "a2a-bindings";
import { nodeHandler } from "a2a-bindings/node";
import { json, parser } from "a2a-bindings/schema";
import { defaultCard, SkillAgent, type SkillContext } from "a2a-bindings/server";
import { quiet } from "../server/fixtures.js";

const any = { mediaType: "application/vnd.test+json", parser: parser(json) };
const skill = { id: "test", input: any, asks: [{ ...any, name: "why", schema: {} }] };
const never = () => new Promise<never>(() => {});

/** Never finishes: it asks a question, or reports progress and waits. */
async function handle(request: unknown, context: SkillContext<never, { why: string }>) {
  if (request === "ask") return context.ask("why", "Why?");
  await context.progress("working");
  return never();
}

async function connect(t: TestContext, streaming: boolean) {
  const card = { ...defaultCard("test"), capabilities: { streaming } };
  const options = { onMessage: never, logger: quiet, limits: { drainSeconds: 0 } };
  const agent = new SkillAgent({ card, routes: [{ skill, handle }] }, options);
  const answering: Promise<unknown>[] = [];
  const server = createServer(nodeHandler(agent)).on("request", (_, response) => {
    answering.push(once(response, "close"));
  });
  t.after(() => agent.drain().then(() => server.close().closeAllConnections()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = await Client.connect(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);

  /** Aborts the work once `isUnderWay`, and checks that it lets go of the signal and the agent. */
  async function abandon(start: (signal: AbortSignal) => [Promise<unknown>, () => unknown]) {
    const controller = new AbortController();
    const reason = new Error("enough");
    const [work, isUnderWay] = start(controller.signal);
    const rejection = assert.rejects(work, (error) => error === reason);
    while (!isUnderWay()) await delay(5);
    controller.abort(reason);
    await rejection;
    await Promise.all(answering);
    assert.deepEqual(getEventListeners(controller.signal, "abort"), []);
  }
  return { client, abandon };
}

for (const streaming of [true, false]) {
  const mode = streaming ? "streams" : "polls";

  test(`a signal ends a run and a follow that ${mode}, and the task goes on`, async (t) => {
    const { client, abandon } = await connect(t, streaming);
    let id = "";

    await abandon((signal) => {
      const run = client.run("go", { signal });
      return [run.result(), () => (id = run.taskId ?? "")];
    });
    await abandon((signal) => {
      const run = client.follow(id, { signal });
      return [run.result(), () => run.task];
    });

    assert.equal((await client.getTask({ id })).status.state, TaskState.Working);
  });

  test(`a signal ends a typed call that ${mode}, which can then cancel its task`, async (t) => {
    const { client, abandon } = await connect(t, streaming);
    let call: SkillCall<unknown, unknown> | undefined;

    await abandon((signal) => {
      call = new SkillCall(client, skill, { request: "work" }, { signal });
      return [call.result(), () => call?.taskId];
    });
    await call?.cancel();

    const { status } = await client.getTask({ id: `${call?.taskId}` });
    assert.equal(status.state, TaskState.Canceled);
  });
}

test("a signal ends a typed call that waits for one of its caller's functions", async (t) => {
  const { client, abandon } = await connect(t, true);

  for (const request of ["ask", "work"]) {
    await abandon((signal) => {
      const wait = t.mock.fn(never);
      const options = { signal, onProgress: wait, answers: { why: wait } };
      return [
        new SkillCall(client, skill, { request }, options).result(),
        () => wait.mock.callCount(),
      ];
    });
  }
});

test("a typed call needs no crypto.randomUUID, which pages on plain HTTP lack", async (t) => {
  const { client } = await connect(t, true);
  Object.defineProperty(crypto, "randomUUID", { value: undefined, configurable: true });
  const call = new SkillCall(client, skill, { request: "work" });
  Reflect.deleteProperty(crypto, "randomUUID");

  assert(await call.start());
  await call.close();
});
