/** The task engine: write a handler, and get an agent. */

export { Agent, type AgentOptions, defaultCard } from "./agent.js";
export type { Admission, Admit, ChunkOptions, Context, Handler } from "./context.js";
export type { DeferredTask } from "./deferred.js";
export { Outcome, type Parts, type Result } from "./outcome.js";
export { WebhookReceiver } from "./push/receiver.js";
export { ReadyContext, type ReadyOptions } from "./testing.js";
export { Worker } from "./worker.js";
