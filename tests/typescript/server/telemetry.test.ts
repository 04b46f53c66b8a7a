/** Spans, recorded by the real OpenTelemetry SDK. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { context, propagation, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { Client, TaskState } from "a2a-bindings";
import { listen } from "a2a-bindings/node";
import { Server, type Service } from "a2a-bindings/server";
import { card, quiet } from "./fixtures.js";

const exporter = new InMemorySpanExporter();
const spanProcessors = [new SimpleSpanProcessor(exporter)];
trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors }));
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
propagation.setGlobalPropagator(new W3CTraceContextPropagator());

const service: Partial<Service> = {
  async getTask() {
    trace.getTracer("test").startSpan("own").end();
    throw new RangeError("secret-detail");
  },
  async *subscribeToTask({ id }) {
    yield { task: { id, status: { state: TaskState.Completed } } };
    trace.getTracer("test").startSpan("own").end();
  },
};

/** Checks that the service's span, the server's and the client's nest, and gives the server's. */
async function serverSpanOf(calls: (client: Client) => Promise<unknown>) {
  exporter.reset();
  const server = new Server(service, card, { logger: quiet });
  const listener = await listen(server, { host: "127.0.0.1", port: 0 });
  await Client.connect(listener.url).then(calls).finally(listener.close);
  const all = exporter.getFinishedSpans();
  const [own, served, client] = [SpanKind.INTERNAL, SpanKind.SERVER, SpanKind.CLIENT].map((kind) =>
    all.find((span) => span.kind === kind),
  );
  assert.ok(own && served && client);
  assert.equal(own.parentSpanContext?.spanId, served.spanContext().spanId);
  assert.equal(served.parentSpanContext?.spanId, client.spanContext().spanId);
  return served;
}

test("a failed call is traced without the error's text", async () => {
  const served = await serverSpanOf((client) => assert.rejects(client.getTask({ id: "t" })));
  assert.deepEqual(served.status, { code: SpanStatusCode.ERROR });
  assert.deepEqual(served.attributes, {
    "rpc.system.name": "a2a",
    "rpc.method": "GetTask",
    "error.type": "RangeError",
  });
});

test("a stream's span covers all its events", async () => {
  const served = await serverSpanOf(async (client) => {
    for await (const event of client.subscribeToTask({ id: "t" })) assert.ok(event.task);
  });
  assert.deepEqual([served.name, served.status.code], ["SubscribeToTask", SpanStatusCode.UNSET]);
});
