/** The client over Node's HTTP modules, which is its default there, and over `fetch`. */

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import http, { createServer, type RequestListener } from "node:http";
import { type AddressInfo, createServer as createTcpServer } from "node:net";
import { type TestContext, test } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { createGzip, gzipSync } from "node:zlib";
import { context, propagation, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { BasicTracerProvider } from "@opentelemetry/sdk-trace-base";
import {
  AgentCard,
  CallTimeoutError,
  Client,
  type ClientOptions,
  didNotRun,
  globalFetch,
  ResponseTooLargeError,
  TaskState,
  TransportError,
} from "a2a-bindings";

const TASK = { id: "t", status: { state: TaskState.Completed } };
const WORKING = { task: { id: "t", status: { state: TaskState.Working } } };
const EVENTS = { "content-type": "text/event-stream" };

const frame = (event: object) => `data: ${JSON.stringify(event)}\n\n`;

async function clientOf(t: TestContext, answer: RequestListener, options: ClientOptions = {}) {
  const server = createServer(answer);
  t.after(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return clientAt(`http://127.0.0.1:${(server.address() as AddressInfo).port}`, options);
}

function clientAt(url: string, options: ClientOptions = {}) {
  const card = AgentCard.parse({
    name: "peer",
    capabilities: { streaming: true },
    supportedInterfaces: [{ url, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" }],
  });
  return new Client(card, { retry: { attempts: 1 }, ...options });
}

test("a mock of node:http, such as nock's, gets the calls", async (t) => {
  const client = await clientOf(t, (_, response) => response.end(JSON.stringify(TASK)));
  const { mock } = t.mock.method(http, "request");

  assert.deepEqual(await client.getTask({ id: "t" }), TASK);
  assert.equal(mock.callCount(), 1);
});

test("where the environment names a proxy, the global fetch gets the calls", async (t) => {
  const { card } = await clientOf(t, (_, response) => response.writeHead(500).end());
  const program = `
    import { Client } from "a2a-bindings";
    globalThis.fetch = async () => Response.json(${JSON.stringify(TASK)});
    console.log((await new Client(${JSON.stringify(card)}).getTask({ id: "t" })).id);`;
  const flags = ["--input-type=module", "--eval", program];
  const options = { cwd: import.meta.dirname, env: { HTTPS_PROXY: "http://127.0.0.1:1" } };

  assert.equal((await promisify(execFile)(process.execPath, flags, options)).stdout, "t\n");
});

test("a host that never completes a connection is given up, and the call did not run", async (t) => {
  const server = createTcpServer((socket) => t.after(() => socket.destroy()));
  t.after(() => server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = clientAt(`https://127.0.0.1:${(server.address() as AddressInfo).port}`);
  t.mock.timers.enable({ apis: ["setTimeout"] });

  const rejection = assert.rejects(client.getTask({ id: "t" }), didNotRun);
  await once(server, "connection");
  t.mock.timers.tick(10_000);
  await rejection;
});

for (const [name, options] of Object.entries({
  "by default": {},
  "over fetch": { fetch: globalFetch },
})) {
  test(`${name}, a call that times out hangs up, before and after the headers`, async (t) => {
    const closings: Promise<unknown>[] = [];
    const answer: RequestListener = (request, response) => {
      closings.push(once(response, "close"));
      if (request.url?.includes("body")) response.write("{");
      if (request.url?.includes("idle")) response.writeHead(200, EVENTS).write(frame(WORKING));
    };
    const client = await clientOf(t, answer, options);

    for (const id of ["head", "body"]) {
      await assert.rejects(client.getTask({ id }, { timeoutMs: 250 }), CallTimeoutError);
    }
    const events = client.subscribeToTask({ id: "idle" }, { idleTimeoutMs: 20 });
    await events.next();
    await assert.rejects(events.next(), CallTimeoutError);
    assert.equal((await Promise.all(closings)).length, 3);
  });

  test(`${name}, a stream that has ended unread can be aborted`, async (t) => {
    for (const [endsAfter, pause] of [
      [0, 0],
      [10, 100],
    ]) {
      const answer: RequestListener = (_, response) => {
        response.writeHead(200, EVENTS).write(frame(WORKING));
        if (endsAfter) setTimeout(() => response.end(frame({ task: TASK })), endsAfter);
        else response.end();
      };
      const [client, stop] = [await clientOf(t, answer, options), new AbortController()];
      const events = client.subscribeToTask({ id: "t" }, { signal: stop.signal });
      await events.next();
      if (pause) await delay(pause);
      stop.abort();
      await delay(10);
      await assert.rejects(events.next(), { name: "AbortError" });
    }
  });
}

test("a server that drops a reused connection is given a new one for each call", async (t) => {
  const used = new Set<unknown>();
  const client = await clientOf(t, ({ socket }, response) => {
    if (used.has(socket)) socket.destroy();
    else response.end(JSON.stringify(TASK));
    used.add(socket);
  });

  t.mock.timers.enable({ apis: ["setTimeout"] });

  await client.getTask({ id: "t" });
  await assert.rejects(client.getTask({ id: "t" }), TransportError);
  for (let calls = 0; calls < 4; calls++) assert.deepEqual(await client.getTask({ id: "t" }), TASK);

  // After a minute the host is forgotten.
  t.mock.timers.tick(60_000);
  await client.getTask({ id: "t" });
  await assert.rejects(client.getTask({ id: "t" }), TransportError);
});

test("leaving a stream that has arrived whole keeps its connection", async (t) => {
  const used = new Set<unknown>();
  const client = await clientOf(t, ({ socket }, response) => {
    used.add(socket);
    response.writeHead(200, EVENTS).end(frame(WORKING));
  });

  for (let calls = 0; calls < 3; calls++) {
    for await (const _ of client.subscribeToTask({ id: "t" })) break;
    await delay(10);
  }
  assert.equal(used.size, 1);
});

test("a compressed answer is inflated, up to the limit", async (t) => {
  const client = await clientOf(
    t,
    (request, response) => {
      assert.match(`${request.headers["accept-encoding"]}`, /gzip/);
      const body = gzipSync(" ".repeat(Number(request.url?.split("/")[2])) + JSON.stringify(TASK));
      response.writeHead(200, { "content-encoding": "gzip" }).end(body);
    },
    { limits: { maxResponseBytes: 1_000_000 } },
  );

  assert.deepEqual(await client.getTask({ id: "900000" }), TASK);
  await assert.rejects(client.getTask({ id: "5000000" }), ResponseTooLargeError);
});

test("a compressed stream gives each event as it comes, and leaving it hangs up", async (t) => {
  let closed: Promise<unknown> | undefined;
  const client = await clientOf(t, (_, response) => {
    const gzip = createGzip();
    closed = once(response, "close");
    gzip.pipe(response.writeHead(200, { ...EVENTS, "content-encoding": "gzip" }));
    gzip.write(frame(WORKING));
    gzip.flush();
  });

  const events = client.subscribeToTask({ id: "t" });
  assert.deepEqual((await events.next()).value, WORKING);
  await events.return();
  await closed;
});

test("a body that is not the gzip it claims to be is a broken connection", async (t) => {
  const client = await clientOf(t, (_, response) => {
    response.writeHead(200, { "content-encoding": "gzip" }).end(JSON.stringify(TASK));
  });

  await assert.rejects(client.getTask({ id: "t" }), TransportError);
});

test("an answer that switches protocols is a broken connection", async (t) => {
  const client = await clientOf(t, (_, response) => {
    response.writeHead(101, { connection: "upgrade", upgrade: "websocket" }).end();
  });

  await assert.rejects(client.getTask({ id: "t" }), TransportError);
});

test("a reader that pauses holds the agent back, and then gets everything", async (t) => {
  const count = 400;
  const artifact = { artifactId: "a", parts: [{ text: "x".repeat(100_000) }] };
  const chunk = frame({ artifactUpdate: { taskId: "t", contextId: "c", artifact } });
  let sent = 0;
  const client = await clientOf(t, async (_, response) => {
    response.writeHead(200, EVENTS);
    for (; sent < count; sent++) if (!response.write(chunk)) await once(response, "drain");
    response.end(frame({ task: TASK }));
  });

  const events = client.subscribeToTask({ id: "t" });
  await events.next();
  await delay(200);
  assert(sent < count);
  let rest = 0;
  for await (const _ of events) rest++;
  assert.equal(rest, count);
});

test("a kind of repair is logged once", async (t) => {
  const warn = t.mock.fn();
  const odd = { ...TASK, artifacts: [{ parts: [{ text: "a" }] }] };
  const client = await clientOf(t, (_, response) => response.end(JSON.stringify(odd)), {
    logger: { warn },
  });

  await client.getTask({ id: "t" });
  await client.getTask({ id: "t" });

  assert.equal(warn.mock.callCount(), 1);
  assert.match(`${warn.mock.calls[0]?.arguments}`, /GetTask .* filled in Artifact.artifactId/);
});

test("an instrumented library sends one traceparent", async (t) => {
  context.setGlobalContextManager(new AsyncLocalStorageContextManager());
  propagation.setGlobalPropagator(new W3CTraceContextPropagator());
  trace.setGlobalTracerProvider(new BasicTracerProvider());
  // This is how OpenTelemetry's instrumentation of node:http adds its header.
  const { request } = http;
  t.mock.method(http, "request", (url: URL, options: http.RequestOptions) => {
    const made = request(url, options);
    const traced = trace.setSpan(context.active(), trace.getTracer("http").startSpan("GET"));
    propagation.inject(traced, made, { set: (to, name, value) => to.appendHeader(name, value) });
    return made;
  });
  let sent: unknown;
  const client = await clientOf(t, (request, response) => {
    sent = request.headers.traceparent;
    response.end(JSON.stringify(TASK));
  });

  await client.getTask({ id: "t" });

  assert.match(`${sent}`, /^00-\w{32}-\w{16}-01$/);
});
