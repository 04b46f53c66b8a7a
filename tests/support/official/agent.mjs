// The scripted agent on the official JavaScript SDK, over gRPC.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import { AgentCard, Message, Part, TaskState } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { A2AService, grpcService, UserBuilder } from "@a2a-js/sdk/server/grpc";
import { Server, ServerCredentials } from "@grpc/grpc-js";

const { HOST, PORT, GRPC_PORT, WEBHOOK_ALLOW } = process.env;
const now = (state) => ({ state, timestamp: new Date().toISOString() });
const contexts = new Map();

function end(bus, taskId, state) {
  const contextId = contexts.get(taskId);
  contexts.delete(taskId);
  bus.publish(AgentEvent.statusUpdate({ taskId, contextId, status: now(state) }));
  bus.finished();
}

async function execute({ taskId, contextId, userMessage }, bus) {
  const [word, count, pause] = `${userMessage.parts[0].content.value}`.split(" ");
  if (word === "reply") {
    const reply = { messageId: randomUUID(), role: "ROLE_AGENT", parts: [{ text: word }] };
    bus.publish(AgentEvent.message(Message.fromJSON({ ...reply, contextId })));
    return bus.finished();
  }
  const send = (parts, append) => {
    const artifact = { artifactId: "output", name: "", description: "", parts, extensions: [] };
    bus.publish(
      AgentEvent.artifactUpdate({ taskId, contextId, artifact, append, lastChunk: false }),
    );
  };
  contexts.set(taskId, contextId);
  const status = now(TaskState.TASK_STATE_WORKING);
  bus.publish(
    AgentEvent.task({ id: taskId, contextId, status, artifacts: [], history: [userMessage] }),
  );
  if (word === "ask") return end(bus, taskId, TaskState.TASK_STATE_INPUT_REQUIRED);
  if (word === "sleep") await delay(Number(count));
  else if (word !== "chunks") send(userMessage.parts, false);
  for (let index = 0; word === "chunks" && index < Number(count); index++) {
    if (pause) await delay(Number(pause));
    send([Part.fromJSON({ text: `${index} ` })], index > 0);
  }
  if (contexts.has(taskId)) end(bus, taskId, TaskState.TASK_STATE_COMPLETED);
}

const cancelTask = async (taskId, bus) => end(bus, taskId, TaskState.TASK_STATE_CANCELED);

const address = `${HOST}:${GRPC_PORT}`;
const card = {
  name: "official",
  description: "Obeys.",
  version: "1.0.0",
  supportedInterfaces: [{ url: address, protocolBinding: "GRPC", protocolVersion: "1.0" }],
  // The benchmark's agents have no webhooks.
  capabilities: { streaming: true, pushNotifications: !!WEBHOOK_ALLOW, extendedAgentCard: true },
  defaultInputModes: ["*/*"],
  defaultOutputModes: ["*/*"],
  skills: [{ id: "script", name: "Script", description: "Obeys.", tags: ["test"] }],
};
const requestHandler = new DefaultRequestHandler(
  AgentCard.fromJSON(card),
  new InMemoryTaskStore(),
  { execute, cancelTask },
  undefined,
  undefined,
  undefined,
  async () => AgentCard.fromJSON(card),
);
const server = new Server({ "grpc.enable_channelz": 0 });
server.addService(
  A2AService,
  grpcService({ requestHandler, userBuilder: UserBuilder.noAuthentication }),
);
server.bindAsync(address, ServerCredentials.createInsecure(), (error) => {
  if (error) throw error;
  createServer((_, response) => response.end(JSON.stringify(card))).listen(Number(PORT), HOST);
});
