// Times one client. The argument is a job in JSON. Prints CPU-seconds per call.
import assert from "node:assert";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import * as official from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import { Client, globalFetch, TaskState } from "a2a-bindings";
import { EchoClient } from "../build/typescript/dist/agents/echo/index.js";

const WARM_UP = { calls: 6000, seconds: 2 };

const job = JSON.parse(process.argv[2]);
const parts = JSON.parse(readFileSync(job.parts, "utf8"));

async function lastOf(events) {
  let last;
  for await (const event of events) last = event;
  return last;
}

async function ours() {
  const fetch = job.globalFetch ? globalFetch : undefined;
  const client = await Client.connect(job.url, { binding: job.binding, fetch });
  return async () => {
    const request = { message: { messageId: randomUUID(), role: "ROLE_USER", parts } };
    const last = await (job.streaming
      ? lastOf(client.sendStreamingMessage(request))
      : client.sendMessage(request));
    return (last.task ?? last.statusUpdate).status.state === TaskState.Completed;
  };
}

async function typed() {
  const [client, order] = [await EchoClient.connect(job.url), parts[0].data];
  return async () => (await client.order(order)).customer === order.customer;
}

async function peer() {
  const Transport = job.binding === "JSONRPC" ? JsonRpcTransportFactory : RestTransportFactory;
  const transports = [new Transport({ legacyCompat: { enabled: job.version === "0.3" } })];
  const client = await new ClientFactory({ transports }).createFromUrl(job.url);
  const message = official.Message.fromJSON({ role: "ROLE_USER", parts });
  return async () => {
    const request = { message: { ...message, messageId: randomUUID() } };
    const { status } = job.streaming
      ? (await lastOf(client.sendMessageStream(request))).payload.value
      : await client.sendMessage(request);
    return status.state === official.TaskState.TASK_STATE_COMPLETED;
  };
}

/** Makes calls until either bound is reached. */
async function cpuSeconds(call, { calls: most = Infinity, seconds }) {
  const [started, deadline] = [process.cpuUsage(), performance.now() + seconds * 1000];
  let calls = 0;
  async function repeat() {
    for (; calls < most && performance.now() < deadline; calls++) {
      assert(await call(), "the task did not complete");
    }
  }
  await Promise.all(Array.from({ length: job.concurrency }, repeat));
  const { user, system } = process.cpuUsage(started);
  return (user + system) / 1e6 / calls;
}

const call = await { ours, typed, "@a2a-js/sdk": peer }[job.client]();
// The compiler optimizes a function after a number of calls, however long those take.
await cpuSeconds(call, WARM_UP);
console.log(await cpuSeconds(call, job));
