/** What a service knows about the call it is answering. */

import { UnauthenticatedError } from "../errors.js";
import { PROTOCOL_VERSION } from "../protocol.js";
import { CALL_BYTES } from "../tables/server.js";
import type { SecurityRequirement } from "../types.js";
import type { Budget, Hold } from "./budget.js";

/** An authenticated caller. */
export interface Caller {
  /** The scheme, issuer and subject together, such as `apiKey:ann`. It owns the caller's tasks. */
  readonly id: string;
  /** The name that the verifier gave, such as `ann`. Two schemes may give the same one. */
  readonly subject: string;
  readonly scopes: readonly string[];
  readonly claims: Readonly<Record<string, unknown>>;
}

/** A request's headers. Names are not case-sensitive, and a repeated one's values are joined. */
export interface HeaderReader {
  get(name: string): string | null;
}

/** What a binding knows of a call before it reads the parameters. */
export interface CallMetadata {
  readonly headers: HeaderReader;
  readonly query?: URLSearchParams;
  /** The address that the call came from. */
  readonly peer?: string;
  readonly baseUrl: string;
  /** What the binding gives to verifiers, such as the runtime's own request. */
  readonly request?: unknown;
  /** What the request's path and headers take of the budget. */
  readonly headBytes?: number;
  /** The share that the binding reads the body with, if it has one before the call opens. */
  readonly hold?: Hold;
}

/** The credentials that came with a call. */
export interface Credentials {
  /** How to ask for better ones after `error`, as `WWW-Authenticate` says it. */
  challenge(error: Error): string;
  authenticate(): Promise<Caller | undefined>;
  require(requirements: readonly SecurityRequirement[]): Promise<void>;
}

/** The circumstances of one call. */
export interface CallContext {
  /** Who is calling, or undefined when the card admits anonymous callers and this is one. */
  readonly caller?: Caller;
  /** The tenant that the request names, in its path or its parameters. */
  readonly tenant?: string;
  /** The request's headers. */
  readonly headers: HeaderReader;
  /** The protocol version that the caller speaks. The service sees 1.0 types either way. */
  readonly version: string;
  /** The URIs of the extensions that the caller asks for. */
  readonly extensions: readonly string[];
  /** The server's public URL, or else the one by which this caller reached it. */
  readonly baseUrl: string;
  /** The address that the call came from, where the binding knows it. */
  readonly peer: string;
  /** The memory that all calls of the server share. */
  readonly budget: Budget;
  /** What the call takes of that beside its body. */
  readonly weight?: number;
  /** The share of the request's body, and then of the answer. The binding releases it. */
  readonly hold?: Hold;
  /** Aborts when a stream is over: its caller has gone, or the server has drained. */
  readonly signal: AbortSignal;
  /**
   * Tells the caller that an extension it asked for is in effect.
   * This travels in a header, so on a stream it must come before the first event.
   */
  activate(uri: string): void;
  /** Rejects unless the request's credentials meet one of `requirements`, such as a skill's. */
  require(requirements: readonly SecurityRequirement[]): Promise<void>;
}

/** The context as the pipeline fills it in. */
export class Call implements CallContext {
  caller: Caller | undefined;
  tenant: string | undefined;
  version: string = PROTOCOL_VERSION;
  /** The URIs of the extensions that are in effect. */
  readonly activated: string[] = [];
  readonly baseUrl: string;
  readonly peer: string;
  readonly weight: number;
  readonly hold: Hold;
  // Private, so that logging a context prints no credential.
  readonly #metadata: CallMetadata;
  readonly #credentials: Credentials | undefined;
  readonly #ending = new AbortController();

  constructor(
    metadata: CallMetadata,
    credentials: Credentials | undefined,
    readonly extensions: readonly string[],
    readonly budget: Budget,
  ) {
    this.#metadata = metadata;
    this.#credentials = credentials;
    this.baseUrl = metadata.baseUrl;
    this.peer = metadata.peer ?? "";
    this.weight = CALL_BYTES + (metadata.headBytes ?? 0);
    this.hold = metadata.hold ?? budget.hold();
  }

  get headers(): HeaderReader {
    return this.#metadata.headers;
  }

  get credentials(): Credentials | undefined {
    return this.#credentials;
  }

  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  activate(uri: string): void {
    if (this.extensions.includes(uri) && !this.activated.includes(uri)) this.activated.push(uri);
  }

  async require(requirements: readonly SecurityRequirement[]): Promise<void> {
    if (this.#credentials) return this.#credentials.require(requirements);
    const needed = requirements.map(({ schemes = {} }) => Object.keys(schemes).length);
    if (needed.length > 0 && !needed.includes(0)) throw new UnauthenticatedError();
  }

  /** Aborts `signal`. */
  end(): void {
    this.#ending.abort();
  }
}
