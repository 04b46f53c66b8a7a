/** The gRPC port counts what really arrives, and gives up on callers who stall. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, type Settings } from "node:http2";
import { type TestContext, test } from "node:test";
import { Client, type Limits, PayloadTooLargeError } from "a2a-bindings";
import { grpcTransport } from "a2a-bindings/grpc";
import { listen } from "a2a-bindings/node";
import { Agent } from "a2a-bindings/server";
import { decode, encode } from "../../../generated/typescript/dist/core/protobuf.js";
import { parse, stringify } from "../../../generated/typescript/dist/core/rope.js";
import { waitUntil } from "../../../generated/typescript/dist/core/timers.js";
import { GrpcListener } from "../../../generated/typescript/dist/server/grpc/listener.js";
import { quiet } from "./fixtures.js";

const MIB = 2 ** 20;
const REQUEST = "lf.a2a.v1.SendMessageRequest";

async function serving(t: TestContext, limits: Partial<Limits>) {
  const agent = new Agent("test", () => "x".repeat(MIB), { limits, logger: quiet });
  const listener = new GrpcListener(agent.pipeline, () => "");
  const port = await listener.open("127.0.0.1", 0);
  t.after(() => listener.close());
  return { agent, port };
}

/** Starts a call whose message claims `size` bytes. */
function call(t: TestContext, port: number, data: Buffer, size: number, settings?: Settings) {
  const session = connect(`http://127.0.0.1:${port}`, { settings }).on("error", () => {});
  t.after(() => session.destroy());
  const path = "/lf.a2a.v1.A2AService/SendMessage";
  const headers = { ":method": "POST", ":path": path, "content-type": "application/grpc" };
  const stream = session.request(headers).on("error", () => {});
  const prefix = Buffer.alloc(5);
  prefix.writeUInt32BE(size, 1);
  stream.write(Buffer.concat([prefix, data]));
  return { stream, closed: new Promise((resolve) => session.on("close", resolve)) };
}

test("an upload counts for what has arrived, and is dropped when it is late", async (t) => {
  const { agent, port } = await serving(t, { requestTimeoutSeconds: 1, stallSeconds: 0.1 });
  const { budget } = agent.pipeline;
  const { stream, closed } = call(t, port, Buffer.alloc(3 * MIB), 30 * MIB);

  await waitUntil(() => budget.larger >= 3 * MIB, 1);
  assert.equal(Math.round(budget.larger / MIB), 3);
  const [headers] = await once(stream, "response");
  assert.match(decodeURI(headers["grpc-message"]), /within 1 s/);
  await closed;
  assert.equal(budget.larger, 0);
});

test("a caller who reads no answer loses its connection, and its share", async (t) => {
  const { agent, port } = await serving(t, { requestTimeoutSeconds: 0.2 });
  const { budget } = agent.pipeline;
  const message = { messageId: "m", role: "ROLE_USER", parts: [{ text: "hi" }] };
  const data = encode(REQUEST, { message });
  const { stream, closed } = call(t, port, data, data.length, { initialWindowSize: 0 });

  await once(stream, "response");
  assert.ok(budget.larger > 0);
  await closed;
  await waitUntil(() => budget.larger === 0, 5);
  assert.equal(budget.larger, 0);
});

test("the client tells a request that is too large from an answer", async (t) => {
  const { agent, port } = await serving(t, { maxBodyBytes: 1000 });
  agent.pipeline.publisher.addGrpc(port);
  const http = await listen(agent, { port: 0 });
  t.after(() => http.close());
  const transports = { GRPC: grpcTransport() };
  const client = await Client.connect(http.url, { binding: "GRPC", transports });

  await assert.rejects(client.send("x".repeat(2000)), PayloadTooLargeError);
});

test("long strings and odd keys cross from stored JSON to protobuf and back", () => {
  const long = '"é😀\n'.repeat(MIB / 4);
  const withText = (text: string) => `{"metadata":{"__proto__":[null,{},${text}]}}`;
  const given = JSON.parse(withText(JSON.stringify(`${long}\ud800`)));

  const json = parse(stringify(given));

  const expected = withText(JSON.stringify(`${long}\ufffd`));
  assert.ok(JSON.stringify(json) === expected);
  assert.ok(JSON.stringify(decode(REQUEST, encode(REQUEST, json))) === expected);
});
