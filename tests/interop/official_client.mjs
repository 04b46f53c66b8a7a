// Drives an agent through all 11 operations with the official JavaScript SDK.
// Arguments: the agent's URL, a binding, a webhook's URL. A failed assertion is the exit status.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import {
  ListTasksRequest,
  SendMessageRequest,
  TaskPushNotificationConfig,
  TaskState,
} from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory, RestTransportFactory } from "@a2a-js/sdk/client";
import { GrpcTransportFactory } from "@a2a-js/sdk/client/grpc";

const [url, binding, webhookUrl] = process.argv.slice(2);
const Transport = {
  JSONRPC: JsonRpcTransportFactory,
  "HTTP+JSON": RestTransportFactory,
  GRPC: GrpcTransportFactory,
}[binding];
const client = await new ClientFactory({ transports: [new Transport()] }).createFromUrl(url);
const options = { serviceParameters: { "X-API-Key": "key-a" } };

function request(text, fields) {
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }], ...fields };
  return SendMessageRequest.fromJSON({ message });
}

async function payloads(stream) {
  const all = [];
  for await (const event of stream) all.push(event.payload);
  return all;
}

const withId = (id) => ({ tenant: "", id });
const textOf = ({ parts }) => parts.map((part) => part.content.value).join("");

const asked = await client.sendMessage(request("ask"), options);
assert.equal(asked.status.state, TaskState.TASK_STATE_INPUT_REQUIRED);

const key = { tenant: "", taskId: asked.id, id: "one" };
const config = TaskPushNotificationConfig.fromJSON({ ...key, url: webhookUrl });
const configs = async () =>
  (await client.listTaskPushNotificationConfig({ ...key, pageSize: 0, pageToken: "" }, options))
    .configs;
assert.deepEqual(await client.createTaskPushNotificationConfig(config, options), config);
assert.deepEqual(await client.getTaskPushNotificationConfig(key, options), config);
assert.deepEqual(await configs(), [config]);
await client.deleteTaskPushNotificationConfig(key, options);
assert.deepEqual(await configs(), []);

const done = await client.sendMessage(request("answer", { taskId: asked.id }), options);
assert.equal(textOf(done.artifacts[0]), "answer");
assert.deepEqual(await client.getTask(withId(done.id), options), done);
const query = ListTasksRequest.fromJSON({ contextId: done.contextId, includeArtifacts: true });
assert.deepEqual((await client.listTasks(query, options)).tasks, [done]);

assert.ok((await client.sendMessage(request("reply"), options)).messageId);

const events = await payloads(client.sendMessageStream(request("chunks 3"), options));
const chunks = events.filter((event) => event.$case === "artifactUpdate");
assert.equal(events[0].$case, "task");
assert.equal(chunks.map((chunk) => textOf(chunk.value.artifact)).join(""), "0 1 2 ");
assert.equal(events.at(-1).value.status.state, TaskState.TASK_STATE_COMPLETED);

const { id } = await client.sendMessage(request("ask"), options);
const subscription = client.resubscribeTask(withId(id), options);
assert.equal((await subscription.next()).value.payload.value.id, id);
await client.cancelTask(withId(id), options);
const [ending] = await payloads(subscription);
assert.equal(ending.value.status.state, TaskState.TASK_STATE_CANCELED);

// By reason, since the SDK's gRPC transport has its own copies of the error classes.
await assert.rejects(client.getTask(withId("none"), options), { reason: "TASK_NOT_FOUND" });
await assert.rejects(client.cancelTask(withId(done.id), options), {
  reason: "TASK_NOT_CANCELABLE",
});

const card = await client.getAgentCard(options);
assert.ok(card.skills.some((skill) => skill.id === "private"));
