/** An agent: a card and a handler, served. */

import { consoleLog } from "../core/logger.js";
import { env, SetupError } from "../core/settings.js";
import { withDefaultLimits } from "../limits.js";
import { JSONRPC_BINDING, PROTOCOL_VERSION } from "../protocol.js";
import { type Lifecycle, Server, type ServerOptions, type Service } from "../server/index.js";
import type { AgentCard, Task } from "../types.js";
import type { Handlers } from "./context.js";
import type { DeferredTask } from "./deferred.js";
import { Engine } from "./service.js";
import { createStore, type Store } from "./store/index.js";

/** The settings of an `Agent`. */
export interface AgentOptions extends ServerOptions {
  /** The card that authenticated callers can ask for. */
  extendedCard?: AgentCard;
  /** `memory:`, `sqlite:PATH` or `postgres://...`. By default `DATABASE_URL`, or else memory. */
  databaseUrl?: string;
  /** A store of your own, in place of `databaseUrl`. */
  store?: Store;
  /** How long finished tasks are kept. By default `RETENTION_SECONDS`, or else for ever. */
  retentionSeconds?: number;
  /** How long a task waits for its caller. By default `QUESTION_TIMEOUT_SECONDS`, or else for ever. */
  questionTimeoutSeconds?: number;
  /**
   * Hosts, addresses and networks that webhooks may reach although they are not public.
   * By default the comma-separated `WEBHOOK_ALLOW`.
   */
  webhookAllow?: readonly string[];
  /** Lets anonymous callers list tasks, and so see each other's. */
  anonymousListing?: boolean;
  /** Runs before the first call. */
  onStart?: () => unknown;
  /** Runs after the last handler. */
  onStop?: () => unknown;
  /**
   * Runs in the background when a task is canceled while it waits or is deferred, which no handler
   * sees. It gets the task as it stood before.
   */
  onCancel?: (task: Task) => unknown;
  /** Is given the engine, and returns the service to serve in its place. */
  wrap?: (engine: Service & Required<Lifecycle>) => Partial<Service> & Lifecycle;
}

/** The card of an agent that is given only a name. The server replaces its interfaces. */
export function defaultCard(name: string): AgentCard {
  const description = `The ${name} agent.`;
  return {
    name,
    description,
    version: "1.0.0",
    supportedInterfaces: [
      { url: "/", protocolBinding: JSONRPC_BINDING, protocolVersion: PROTOCOL_VERSION },
    ],
    capabilities: { streaming: true, pushNotifications: true },
    defaultInputModes: ["*/*"],
    defaultOutputModes: ["text/plain", "application/json"],
    skills: [{ id: name, name, description, tags: [name] }],
  };
}

/**
 * A server that runs a handler for each message, and does the rest of A2A itself.
 *
 * ```ts
 * await serve(new Agent("hello", (message) => `Hello, ${textOf(message)}`));
 * ```
 */
export class Agent extends Server {
  readonly #engine: Engine;

  /**
   * @param card The agent's card, or only its name. Agents in one database are told apart by name.
   * @param handler Handles every message. Or `{ admit }`, to choose a handler for each.
   */
  constructor(card: string | AgentCard, handler: Handlers, options: AgentOptions = {}) {
    const extendedCard = options.extendedCard && offeringExtendedCard(options.extendedCard);
    const given = typeof card === "string" ? defaultCard(card) : card;
    const publicCard = extendedCard ? offeringExtendedCard(given) : given;
    const databaseUrl = options.databaseUrl || env("DATABASE_URL") || "memory:";
    const engine = new Engine({
      ...options,
      card: publicCard,
      extendedCard,
      admit: typeof handler === "function" ? () => ({ handler }) : handler.admit.bind(handler),
      limits: withDefaultLimits(options.limits),
      logger: options.logger ?? console,
      createStore: () => options.store ?? createStore(databaseUrl),
      retentionSeconds: positiveSeconds(options.retentionSeconds ?? env("RETENTION_SECONDS")),
      questionTimeoutSeconds: positiveSeconds(
        options.questionTimeoutSeconds ?? env("QUESTION_TIMEOUT_SECONDS"),
      ),
      get logsTurns() {
        return Boolean(options.logger) || consoleLog.hasTurns;
      },
      webhookAllow: options.webhookAllow ?? env("WEBHOOK_ALLOW")?.split(",") ?? [],
    });
    if (options.wrap) engine.shortcuts = {};
    super(options.wrap?.(engine) ?? engine, publicCard, options);
    this.#engine = engine;
  }

  /** The handle of a deferred task, whoever owns it. Throws `TaskNotFoundError`. */
  async take(taskId: string): Promise<DeferredTask> {
    if (!this.pipeline.supervisor.started) await this.start();
    return this.#engine.take(taskId);
  }
}

function offeringExtendedCard(card: AgentCard): AgentCard {
  return { ...card, capabilities: { ...card.capabilities, extendedAgentCard: true } };
}

function positiveSeconds(given: number | string | undefined): number | undefined {
  if (given === undefined) return undefined;
  const seconds = Number(given);
  if (seconds > 0 && Number.isFinite(seconds)) return seconds;
  throw new SetupError(`The time must be a positive number of seconds, not "${given}".`);
}
