import assert from "node:assert/strict";
import { after, test } from "node:test";
import { textOf } from "sample-name-a2a";
import { SampleNameClient } from "sample-name-a2a/sample-path";
import { createAgent } from "./handlers.js";
import { settings } from "./settings.js";

const server = createAgent(settings({ DATABASE_URL: "memory:" }));
const agent = await SampleNameClient.connect(server);
after(() => server.drain());

test("echoes text", async () => {
  assert.equal(textOf(await agent.client.send("Hello")), "Hello");
});

test("greets once it knows the language", async () => {
  const call = agent.greet({ names: ["World"] }, { answers: { language: "en" } });

  const chunks = [];
  for await (const chunk of call) chunks.push(chunk);
  assert.deepEqual(chunks, ["Hello, World!"]);
  assert.deepEqual(await call, { greeted: 1 });
});
