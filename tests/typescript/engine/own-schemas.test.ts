/** What only zod's schemas can do. The rest is in skills/test_own_types.py. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, InternalError, type Task, TaskState } from "a2a-bindings";
import { Agent } from "a2a-bindings/server";
import { z } from "zod";

const quiet = { info() {}, warn() {}, error() {} };

type LookUp = (name: string) => Promise<string>;
const SCHEMAS = {
  refine: (lookUp: LookUp) => z.string().refine(lookUp),
  superRefine: (lookUp: LookUp) => z.string().superRefine(async (it) => void (await lookUp(it))),
  transform: (lookUp: LookUp) => z.string().transform(lookUp),
};

for (const [method, schemaOf] of Object.entries(SCHEMAS)) {
  test(`an asynchronous ${method} runs once, and its exception fails only the call`, async (t) => {
    const seen: string[] = [];
    const lookUp = async (name: string) => {
      seen.push(name);
      if (name !== "ann") throw new Error("no such user");
      return name;
    };
    const agent = new Agent("desk", { version: "1.0.0", logger: quiet })
      .skill("take", { input: z.object({ name: schemaOf(lookUp) }) }, () => {})
      .skill("give", { output: SCHEMAS.refine(lookUp) }, () => "eve")
      .skill("send", { stream: SCHEMAS.refine(lookUp) }, (_, context) => context.chunk("joe"));
    t.after(() => agent.drain());
    const client = await Client.connect(agent);
    const stateOf = async (skill: string, input: object) =>
      ((await client.send(JSON.stringify({ skill, input }))) as Task).status.state;

    await assert.rejects(stateOf("take", { name: "bob" }), InternalError);
    assert.equal(await stateOf("give", {}), TaskState.Failed);
    assert.equal(await stateOf("send", {}), TaskState.Failed);
    assert.equal(await stateOf("take", { name: "ann" }), TaskState.Completed);
    assert.deepEqual(seen, ["bob", "eve", "joe", "ann"]);
  });
}
