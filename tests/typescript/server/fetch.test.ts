/** What only TypeScript shows: the fetch handler, and mounting in Hono and Express. */

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { test } from "node:test";
import { TaskState } from "a2a-bindings";
import { nodeHandler } from "a2a-bindings/node";
import { Server, type Service } from "a2a-bindings/server";
import express from "express";
import { Hono } from "hono";
import { card, quiet, rpc } from "./fixtures.js";

const status = { state: TaskState.Working };
const service: Partial<Service> = { getTask: async ({ id }) => ({ id, status }) };

test("it mounts in Hono, whether or not the prefix is removed", async () => {
  const server = new Server(service, card, { basePath: "/a2a/" });
  const apps = [
    new Hono().mount("/a2a", server.fetch),
    new Hono().all("/a2a/*", (context) => server.fetch(context.req.raw)),
  ];
  for (const app of apps) {
    const published = await (await app.request("/a2a/.well-known/agent-card.json")).json();
    const { url } = published.supportedInterfaces[0];
    assert.equal(url, "http://localhost/a2a");
    assert.equal((await (await app.request(url, rpc("GetTask", "a"))).json()).result.id, "a");
    assert.equal((await (await app.request(`${url}/tasks/b`)).json()).id, "b");
  }
});

test("it takes a body that Express has already parsed", async (context) => {
  const app = express().use(express.json(), nodeHandler(new Server(service, card)));
  const http = app.listen(0, "127.0.0.1");
  context.after(() => http.close().closeAllConnections());
  await once(http, "listening");
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  assert.equal((await (await fetch(url, rpc("GetTask", "a"))).json()).result.id, "a");
});

test("a body of undeclared length is refused at the limit", async () => {
  const server = new Server(service, card, { limits: { maxBodyBytes: 100 } });
  const body = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(30)) });
  const endless = { ...rpc("GetTask", "a"), body, duplex: "half" };
  assert.equal((await server.fetch(new Request("http://localhost", endless))).status, 413);
});

test("a stream waits for its reader, and is closed when the reader leaves", async () => {
  const events = new EventTarget();
  let produced = 0;
  const endless: Partial<Service> = {
    async *subscribeToTask({ id }, call) {
      try {
        for (; ; produced++) yield { task: { id, status } };
      } finally {
        events.dispatchEvent(new Event(call.signal.aborted ? "closed" : "unexpected"));
      }
    },
  };
  const server = new Server(endless, card);
  const response = await server.fetch(new Request("http://localhost/tasks/t:subscribe"));
  for (let turn = 0; turn < 100; turn++) await new Promise(setImmediate);
  assert.ok(produced > 0 && produced < 10_000, `${produced} events were read ahead`);
  await Promise.all([once(events, "closed"), response.body?.cancel()]);
});

test("a large event arrives whole, and a reader that stalls is dropped", async () => {
  const id = "é".repeat(400_000);
  const events = new EventTarget();
  const large: Partial<Service> = {
    async *subscribeToTask(request, call) {
      call.signal.onabort = () => events.dispatchEvent(new Event("dropped"));
      yield { task: { id, status } };
      if (request.id === "idle") await once(call.signal, "abort");
    },
  };
  const server = new Server(large, card, { limits: { keepAliveSeconds: 0.05 } });
  const open = (path: string) => server.fetch(new Request(`http://localhost${path}:subscribe`));
  const text = await (await open("/tasks/t")).text();
  assert.equal(JSON.parse(text.slice("data: ".length)).task.id, id);
  await Promise.all([once(events, "dropped"), open("/tasks/idle")]);
});

test("pipelined streams are closed when their caller leaves", {
  timeout: 5000,
}, async (context) => {
  const streams = 20;
  const closings: Promise<unknown>[] = [];
  const endless: Partial<Service> = {
    async *subscribeToTask({ id }, call) {
      closings.push(once(call.signal, "abort"));
      yield { task: { id: id.repeat(100_000), status } };
      await once(call.signal, "abort");
    },
  };
  const server = new Server(endless, card);
  const http = createServer(nodeHandler(server)).listen(0, "127.0.0.1");
  context.after(() => http.close().closeAllConnections());
  await once(http, "listening");
  const socket = connect((http.address() as AddressInfo).port, "127.0.0.1");
  socket.write("GET /tasks/t:subscribe HTTP/1.1\r\nhost: localhost\r\n\r\n".repeat(streams));
  await once(socket, "data");
  assert.equal(closings.length, streams);
  socket.destroy();
  await Promise.all(closings);
  for (let turn = 0; turn < 100; turn++) await new Promise(setImmediate);
  const { limit } = server.pipeline.budget;
  assert.ok(server.pipeline.budget.hold().resize(limit), "their shares are free again");
});

test("requests start the service until it is up", async () => {
  let starts = 0;
  const start = async () => {
    if (++starts === 1) throw new Error("no database");
  };
  const server = new Server({ ...service, start }, card, { logger: quiet });
  const get = async () => (await server.fetch(new Request("http://localhost/tasks/t"))).status;
  assert.equal(await get(), 503);
  assert.deepEqual(await Promise.all([get(), get(), get()]), [200, 200, 200]);
  assert.equal(starts, 2);
});
