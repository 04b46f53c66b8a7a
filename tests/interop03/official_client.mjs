// Drives an agent with the official JavaScript SDK's 0.3 line.
// Arguments: the agent's URL and a webhook's URL. A failed assertion is the exit status.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { ClientFactory, TaskNotCancelableError, TaskNotFoundError } from "a2a-js-sdk-03/client";

const [url, webhookUrl] = process.argv.slice(2);
const client = await new ClientFactory().createFromUrl(url);
const options = { serviceParameters: { "X-API-Key": "key-a" } };

function request(text, fields, configuration) {
  const parts = [{ kind: "text", text }];
  const message = { kind: "message", messageId: randomUUID(), role: "user", parts, ...fields };
  return { message, configuration };
}

async function all(stream) {
  const events = [];
  for await (const event of stream) events.push(event);
  return events;
}

const textOf = ({ parts }) => parts.map((part) => part.text).join("");

const asked = await client.sendMessage(request("ask"), options);
assert.equal(asked.status.state, "input-required");

const key = { id: asked.id, pushNotificationConfigId: "one" };
const config = { taskId: asked.id, pushNotificationConfig: { id: "one", url: webhookUrl } };
const configs = () => client.listTaskPushNotificationConfig({ id: asked.id }, options);
assert.deepEqual(await client.setTaskPushNotificationConfig(config, options), config);
assert.deepEqual(await client.getTaskPushNotificationConfig(key, options), config);
assert.deepEqual(await client.getTaskPushNotificationConfig({ id: asked.id }, options), config);
assert.deepEqual(await configs(), [config]);
await client.deleteTaskPushNotificationConfig(key, options);
assert.deepEqual(await configs(), []);

const pushNotificationConfig = { url: webhookUrl, token: "token" };
const answer = request("answer", { taskId: asked.id }, { pushNotificationConfig });
const done = await client.sendMessage(answer, options);
assert.equal(textOf(done.artifacts[0]), "answer");
assert.deepEqual(await client.getTask({ id: done.id }, options), done);

assert.equal((await client.sendMessage(request("reply"), options)).kind, "message");

const events = await all(client.sendMessageStream(request("chunks 3"), options));
const chunks = events.filter((event) => event.kind === "artifact-update");
assert.equal(events[0].kind, "task");
assert.equal(chunks.map((chunk) => textOf(chunk.artifact)).join(""), "0 1 2 ");
assert.deepEqual(
  events.filter((event) => event.final),
  [events.at(-1)],
);
assert.equal(events.at(-1).status.state, "completed");

const { id } = await client.sendMessage(request("sleep 30000", {}, { blocking: false }), options);
const subscription = client.resubscribeTask({ id }, options);
assert.equal((await subscription.next()).value.id, id);
assert.equal((await client.cancelTask({ id }, options)).status.state, "canceled");
assert.equal((await all(subscription)).at(-1).status.state, "canceled");

await assert.rejects(client.getTask({ id: "none" }, options), TaskNotFoundError);
await assert.rejects(client.cancelTask({ id: done.id }, options), TaskNotCancelableError);

const card = await client.getAgentCard(options);
assert.ok(card.skills.some((skill) => skill.id === "private"));
