import { HTTP_JSON_BINDING, JSONRPC_BINDING } from "../protocol.js";
import {
  type AgentCard,
  type AgentInterface,
  type Message,
  type Part,
  Role,
  type SendMessageRequest,
  type Task,
} from "../types.js";
import { Channel } from "./channel.js";
import { Authorizer } from "./credentials.js";
import { chooseEndpoints, trustedBy } from "./endpoints.js";
import { cacheFor, discover } from "./http/discovery.js";
import { type InProcessAgent, inProcess } from "./http/in-process.js";
import { HttpTransport } from "./http/transport.js";
import type { CallOptions, ClientOptions } from "./options.js";
import { Run } from "./run.js";
import { Stub } from "./stub.js";
import { parseUrl } from "./urls.js";
import { Watchdog } from "./watchdog.js";

/** What to send: from plain text up to a whole request. */
export type Content = string | Part | Part[] | Message | SendMessageRequest;

/** Settings for sending a message. */
export interface SendOptions extends CallOptions {
  /** The task that the message continues. */
  taskId?: string;
  /** The conversation that the message belongs to. */
  contextId?: string;
}

/** A client of one agent. It holds nothing that needs closing. */
export class Client extends Stub {
  readonly #channel: Channel;

  /**
   * Makes a client for `card`, which is trusted as it stands. If the card was downloaded, give its
   * URL as `source`: credentials then go to that origin and to `trustedOrigins` only.
   */
  constructor(card: AgentCard, options: ClientOptions = {}, source?: string | URL) {
    super();
    const base = source ? parseUrl(source) : undefined;
    const { credentials, fetch } = options;
    const interceptors = [...(options.interceptors ?? [])];
    if (credentials !== undefined) {
      const setting = { trusts: trustedBy(base, options), fetch };
      interceptors.unshift(new Authorizer(card, credentials, setting).intercept);
    }
    const http = (entry: AgentInterface) => new HttpTransport(entry, options);
    const builtIn = { [JSONRPC_BINDING]: http, [HTTP_JSON_BINDING]: http };
    const transports = { ...builtIn, ...options.transports };
    const endpoints = chooseEndpoints(card, base, { ...options, interceptors, transports });
    this.#channel = new Channel(card, endpoints, options);
  }

  /** Discovers an agent from its URL, or calls one in this process with no socket. */
  static async connect(
    agent: string | URL | InProcessAgent,
    options: ClientOptions = {},
  ): Promise<Client> {
    const remote = typeof agent === "string" || agent instanceof URL;
    // In a browser, the URL may be relative to the page.
    const url = parseUrl(remote ? agent : "http://localhost", globalThis.location?.href);
    if (!remote) options = { ...options, fetch: inProcess(agent) };
    const card = await discover(url, cacheFor(options), options);
    // In this process no request leaves, whatever URL the card gives.
    return new Client(card, options, remote ? url : undefined);
  }

  /** The agent's card. */
  get card(): AgentCard {
    return this.#channel.card;
  }

  /** The entry of the card that the client uses. */
  get interface(): AgentInterface {
    return this.#channel.endpoint.interface;
  }

  /** Sends a message, and waits until its task is terminal or interrupted. */
  async send(content: Content, options: SendOptions = {}): Promise<Task | Message> {
    const [channel, request] = [this.#channel, toRequest(content, options)];
    const watchdog = new Watchdog(options.signal ?? channel.defaults.signal);
    const { signal } = watchdog.arm(channel.timeoutMs(options, true));
    try {
      return await new Run(channel, request, { ...options, signal }).result();
    } finally {
      watchdog.release();
    }
  }

  /** Sends a message when first iterated, and follows its task event by event. */
  run(content: Content, options: SendOptions = {}): Run {
    return new Run(this.#channel, toRequest(content, options), options);
  }

  /** Follows an existing task, starting with a snapshot of it. */
  follow(taskId: string, options: CallOptions = {}): Run {
    return new Run(this.#channel, taskId, options);
  }

  protected readonly call: Channel["call"] = (...given) => this.#channel.call(...given);
  protected readonly stream: Channel["stream"] = (...given) => this.#channel.stream(...given);
}

function toRequest(content: Content, { taskId, contextId }: SendOptions): SendMessageRequest {
  if (typeof content === "string") content = { text: content };
  // From plain JavaScript it can be anything, and is then refused as a part.
  const has = (key: string) => key in Object(content);
  if (!has("message") && !has("messageId")) {
    content = { messageId: newId(), role: Role.User, parts: [content as Part | Part[]].flat() };
  }
  const request = (has("message") ? content : { message: content }) as SendMessageRequest;
  return {
    ...request,
    message: { ...request.message, ...(taskId && { taskId }), ...(contextId && { contextId }) },
  };
}

/** A random UUID. Browsers keep `crypto.randomUUID` from pages that are served over plain HTTP. */
export function newId(): string {
  if (crypto.randomUUID) return crypto.randomUUID();
  const random = crypto.getRandomValues(new Uint8Array(36));
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, (_, at) =>
    ((random[at] ?? 0) % 16).toString(16),
  );
}
