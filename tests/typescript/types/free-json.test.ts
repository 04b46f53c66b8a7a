/** What `JSON.stringify` would turn into null is refused, wherever it would leave. */

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  Client,
  didNotRun,
  InternalError,
  InvalidParamsError,
  Part,
  TaskState,
} from "a2a-bindings";
import { json, parser } from "a2a-bindings/schema";
import { Agent, Server } from "a2a-bindings/server";
import { card, quiet } from "../server/fixtures.js";

test("a parser names the place of a value that JSON cannot hold", () => {
  for (const bad of [NaN, -Infinity, JSON.parse("1e999"), 1n, undefined, () => {}, new Map()]) {
    assert.throws(() => Part.parse({ data: { a: [0, bad] } }), { path: "data.a[1]" });
    assert.throws(() => Part.parse({ text: "", metadata: { a: [bad] } }), {
      path: "metadata.a[0]",
    });
    assert.throws(() => parser(json).parse([{ a: [bad] }]), { pointer: "/0/a/0" });
  }
  assert.throws(() => Part.parse({ data: NaN }), { message: "data: JSON cannot hold NaN" });
});

test("what JSON writes faithfully stays the caller's own value", () => {
  const data = { absent: undefined, nothing: null, at: new Date(0), list: [1.5, "a", false, {}] };

  assert.equal(Part.parse({ data }).data, data);
});

test("a client sends no such value, nor any other invalid request", async (t) => {
  const handler = t.mock.fn(() => "ran");
  const client = await Client.connect(new Agent("test", handler));
  const cases: [never, string][] = [
    [{ data: { mean: NaN } } as never, "message.parts[0].data.mean"],
    [42 as never, "message.parts[0]"],
  ];

  for (const [content, field] of cases) {
    const error = await client.send(content).catch((thrown) => thrown);
    assert(error instanceof InvalidParamsError && didNotRun(error));
    assert.equal(error.violations[0]?.field, field);
  }
  assert.equal(handler.mock.callCount(), 0);
});

test("an agent stores no such value, and logs its place", async () => {
  const lines: string[] = [];
  const logger = { ...quiet, error: (line: string) => lines.push(line) };
  const agent = new Agent("test", () => ({ data: { mean: NaN } }), { logger });

  const task = await (await Client.connect(agent)).send("go");

  assert("status" in task);
  assert.deepEqual([task.status.state, task.artifacts], [TaskState.Failed, undefined]);
  assert.match(lines.join(), /result is not valid: parts\[0\]\.data\.mean: JSON cannot hold NaN/);
});

test("a service answers with no such value, in any binding or version", async () => {
  const lines: string[] = [];
  const logger = { ...quiet, error: (line: string) => lines.push(line) };
  const task = { id: "t", status: { state: TaskState.Working }, metadata: { eta: Infinity } };
  const server = new Server({ getTask: async () => task }, card, { logger });
  const served = (await Client.connect(server)).card;

  for (const each of served.supportedInterfaces) {
    const fetch = (url: URL, init: RequestInit) => server.fetch(new Request(url, init));
    const client = new Client({ ...served, supportedInterfaces: [each] }, { fetch });
    await assert.rejects(client.getTask({ id: "t" }), InternalError);
  }
  assert.equal(lines.filter((line) => line.includes("metadata.eta")).length, 3);
});
