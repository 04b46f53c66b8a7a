/** What only the TypeScript client's API shows. The rest is tested in `tests/clients`. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { AgentCard, Client, didNotRun, OAuthClient, TaskState, textOf } from "a2a-bindings";
import { Agent } from "a2a-bindings/server";

const CARD = AgentCard.parse({
  name: "peer",
  capabilities: { streaming: true },
  supportedInterfaces: [
    { url: "https://a.example", protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
  ],
});

test("an agent is called in process, with any form of content", async () => {
  const client = await Client.connect(new Agent("echo", async (message) => message.parts));
  for (const content of ["ab", { text: "ab" }, [{ text: "a" }, { text: "b" }]]) {
    const task = await client.send(content, { contextId: "chat" });
    assert.deepEqual([textOf(task), task.contextId], ["ab", "chat"]);
  }
});

test("a signal abandons a run with its reason, and the task goes on", async () => {
  const agent = new Agent("endless", async (_, context) => {
    await context.chunk("first");
    await new Promise((resolve) => context.signal.addEventListener("abort", resolve));
  });
  const client = await Client.connect(agent);
  const controller = new AbortController();
  const reason = new Error("enough");
  const run = client.run("go", { signal: controller.signal });
  const reading = async () => {
    for await (const event of run) if (event.artifactUpdate) controller.abort(reason);
  };
  await assert.rejects(reading, (error) => error === reason && !didNotRun(error));
  const id = `${run.taskId}`;
  assert.equal((await client.getTask({ id })).status.state, TaskState.Working);
  await client.cancelTask({ id });
});

test("concurrent calls share one token request", async () => {
  let asked = 0;
  const client = new Client(CARD, {
    credentials: new OAuthClient("app", "s3cret", { tokenUrl: "https://issuer.example/token" }),
    fetch: async (url) =>
      Response.json(
        url.pathname === "/token"
          ? { access_token: `token-${++asked}` }
          : { id: "t", status: { state: TaskState.Completed } },
      ),
  });
  await Promise.all([1, 2, 3].map(() => client.getTask({ id: "t" })));
  assert.equal(asked, 1);
});

// Over a socket, Node joins the pieces that arrive together.
test("the SSE cases pass at every split", async () => {
  const cases = readFileSync(new URL("../../../spec/cases/sse.jsonl", import.meta.url), "utf8");
  const opening = '{"message":{"messageId":"m","role":"ROLE_AGENT","parts":[{"data":{';
  for (const { body, data } of cases
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))) {
    const bytes = Buffer.from(body.replaceAll("}", "}}]}}").replaceAll("{", opening));
    for (let cut = 0; cut < bytes.length; cut++) {
      const pieces = new ReadableStream({
        start(controller) {
          controller.enqueue(bytes.subarray(0, cut));
          controller.enqueue(bytes.subarray(cut));
          controller.close();
        },
      });
      const headers = { "content-type": "text/event-stream" };
      const client = new Client(CARD, { fetch: async () => new Response(pieces, { headers }) });
      const read = [];
      for await (const event of client.subscribeToTask({ id: "t" })) {
        read.push(event.message?.parts[0]?.data);
      }
      assert.deepEqual(
        read,
        data.map((each: string) => JSON.parse(each)),
      );
    }
  }
});
