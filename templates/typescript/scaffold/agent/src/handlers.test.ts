import assert from "node:assert/strict";
import { after, test } from "node:test";
import { textOf } from "sample-name-a2a";
import { SampleNameClient } from "sample-name-a2a/sample-path";
import { type GreetContext, skills } from "sample-name-a2a/sample-path/server";
import { ReadyContext, SkillContext } from "sample-name-a2a/server";
import { createAgent, handlers } from "./handlers.js";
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

// With no agent in between, a test sees the handler's own exception.
test("counts the names", async () => {
  const answers = { language: "zh" } as const;
  const context: GreetContext = new SkillContext(skills.GREET, new ReadyContext(), answers);

  assert.deepEqual(await handlers.greet({ names: ["Ann", "Bo"] }, context), { greeted: 2 });
});
