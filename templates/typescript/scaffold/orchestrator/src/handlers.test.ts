import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { after, test } from "node:test";
import { Client, type Task, TaskState, textOf } from "sample-name-a2a";
import { listen } from "sample-name-a2a/node";
import { Agent, type Handler, Outcome } from "sample-name-a2a/server";
import { createAgent } from "./handlers.js";
import { settings } from "./settings.js";
import { Team } from "./team.js";

const weather: Handler = async (message, context) => {
  if (!context.task) return Outcome.ask("Which city?");
  await context.chunk("Sunny in ");
  await context.chunk(textOf(message));
  return undefined;
};

const events = new EventEmitter();
const options = { databaseUrl: "memory:", onCancel: () => events.emit("cancel") };
const first = await listen(new Agent("weather", weather, options), { port: 0 });
const second = await listen(new Agent("spare weather", () => "From the spare", options), {
  port: 0,
});
const environment = { AGENTS: `${first.url},${second.url}`, DATABASE_URL: "memory:" };
const server = createAgent(Team.fromEnvironment(environment), settings(environment));
const client = await Client.connect(server);
after(() => Promise.all([server.drain(), first.close(), second.close()]));

async function send(text: string, taskId?: string): Promise<Task> {
  const task = await client.send(text, { taskId });
  assert.ok("status" in task);
  return task;
}

test("relays a question and the result", async () => {
  const asked = await send("How is the weather?");
  assert.equal(asked.status.state, TaskState.InputRequired);

  assert.equal(textOf(await send("Oslo", asked.id)), "Sunny in Oslo");
});

test("lists the skills when none matches", async () => {
  const { state, message } = (await send("Book a flight")).status;

  assert.equal(state, TaskState.Rejected);
  assert.match(message ? textOf(message) : "", /spare weather/);
});

test("passes a cancellation down", async () => {
  const { id } = await send("How is the weather?");
  const canceled = once(events, "cancel", { signal: AbortSignal.timeout(60_000) });
  await client.cancelTask({ id });

  await assert.doesNotReject(canceled);
});

test("falls back when an agent is gone", async () => {
  await first.close();
  await assert.rejects(fetch(first.url));

  assert.equal(textOf(await send("How is the weather?")), "From the spare");
});
