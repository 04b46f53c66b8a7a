/** The address guard, with a fake resolver, the cost of delivery, and the receiver. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { Client, InvalidParamsError, JSONParseError, UnauthenticatedError } from "a2a-bindings";
import { Agent, WebhookReceiver } from "a2a-bindings/server";
import { Guard } from "../../../generated/typescript/dist/engine/push/guard.js";
import { Sender } from "../../../generated/typescript/dist/engine/push/sender.js";
import { MemoryStore } from "../../../generated/typescript/dist/engine/store/memory.js";

const addresses: { public: string[]; refused: string[] } = JSON.parse(
  readFileSync(new URL("../../support/addresses.json", import.meta.url), "utf8"),
);

test("only public addresses are permitted", () => {
  const guard = new Guard([]);
  const permitted = [...addresses.public, ...addresses.refused].filter((a) => guard.permits(a));

  assert.deepEqual(permitted, addresses.public);
});

test("a name gives only its permitted addresses", async () => {
  const found = ["10.0.0.1", "10.1.0.1", "1.2.3.4"];
  const permitted = (allowed: string[], url = "http://a.test") =>
    new Guard(allowed, { resolve: async () => found }).addresses(new URL(url));

  assert.deepEqual(await permitted([]), found.slice(2));
  assert.deepEqual(await permitted([" 10.1.0.0/16"]), found.slice(1));
  assert.deepEqual(await permitted(["A.test"]), found);
  assert.deepEqual(await permitted([], "http://0x7f.1"), []);
  assert.deepEqual(await permitted([], "http://[::1]"), []);
  assert.throws(() => new Guard(["https://hooks.example"]), /allow-list/);
});

test("an anonymous caller reaches only what is listed", async () => {
  const found = ["10.0.0.1", "10.1.0.1", "1.2.3.4"];
  const reached = (item: string, resolve = async () => found) =>
    new Guard([item], { resolve, anonymous: true }).addresses(new URL("http://a.test"));

  assert.deepEqual(await reached("10.1.0.0/16"), ["10.1.0.1"]);
  assert.deepEqual(await reached("*"), ["1.2.3.4"]);
  assert.deepEqual(await reached("a.test"), found);
  assert.deepEqual(await reached("b.test", () => assert.fail("looked up")), []);
});

test("the receiver takes its token as credentials too", async () => {
  const body = JSON.stringify({ task: { id: "t", status: { state: "TASK_STATE_COMPLETED" } } });
  const read = (authorization: string) =>
    new WebhookReceiver("secret").read(
      new Request("http://a.test", { method: "POST", headers: { authorization }, body }),
    );

  assert.equal((await read("Bearer secret")).task?.id, "t");
  await assert.rejects(read("Bearer other"), UnauthenticatedError);
});

test("a request goes to the address that was checked", async (t) => {
  const hosts: unknown[] = [];
  const server = createServer((request, response) => {
    hosts.push(request.headers.host);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const host = `hook.invalid:${(server.address() as AddressInfo).port}`;
  const post = (allowed: string[]) => {
    const sender = new Sender(new Guard(allowed, { resolve: async () => ["127.0.0.1"] }), 30);
    t.after(() => sender.close());
    return sender.post({ url: `http://${host}` }, { mediaType: "application/json", body: "{}" });
  };

  assert.equal(await post(["hook.invalid"]), 200);
  await assert.rejects(post([]), /refused/);
  assert.deepEqual(hosts, [host]);
});

test("a 0.3 webhook gets the task at each status, from one reading of its log", async (t) => {
  const steps = 50;
  const drafts: unknown[] = [];
  const receiver = createServer(async (request, response) => {
    const { status, artifacts } = Object(await json(request));
    drafts.push(artifacts.length === 1 && artifacts[0].parts[0].text);
    response.end();
    if (status.state === "completed") receiver.emit("completed");
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const agent = new Agent(
    "test",
    async (_, context) => {
      for (let step = 0; step < steps; step++) {
        await context.attach(`${step}`, { name: "draft" });
        await context.progress("working");
      }
    },
    { webhookAllow: ["127.0.0.1"] },
  );
  t.after(() => agent.drain().then(() => receiver.close()));
  const { card } = await Client.connect(agent);
  const client = new Client(
    { ...card, supportedInterfaces: card.supportedInterfaces.slice(-1) },
    { fetch: (url, init) => agent.fetch(new Request(url, init)) },
  );
  const { mock } = t.mock.method(MemoryStore.prototype, "read");
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;

  await Promise.all([
    once(receiver, "completed"),
    client.send({
      message: { messageId: "m", role: "ROLE_USER", parts: [{ text: "go" }] },
      configuration: { taskPushNotificationConfig: { url } },
    }),
  ]);

  const expected = Array.from({ length: steps }, (_, step) => `${step}`);
  assert.deepEqual(drafts, [...expected, expected.at(-1)]);
  const read = await Promise.all(mock.calls.map(({ result }) => result));
  assert(read.flat().length < 5 * steps);
});

test("the receiver checks the token and reads both versions", async () => {
  const read = (body: string, token = "secret") => {
    const headers = { "x-a2a-notification-token": token };
    const request = new Request("http://127.0.0.1/", { method: "POST", headers, body });
    return new WebhookReceiver("secret").read(request);
  };
  const current = { task: { id: "t", status: { state: "TASK_STATE_COMPLETED" } } };
  const legacy = { kind: "task", id: "t", status: { state: "completed" } };

  for (const body of [current, legacy]) assert.deepEqual(await read(JSON.stringify(body)), current);
  await assert.rejects(read("{}", "wrong"), UnauthenticatedError);
  await assert.rejects(read("{"), JSONParseError);
  await assert.rejects(read("[]"), InvalidParamsError);
});
