/** The server: a pipeline, and the `fetch` handler in front of it. */

import type { Logger } from "../core/logger.js";
import { env, SetupError } from "../core/settings.js";
import { type Limits, withDefaultLimits } from "../limits.js";
import type { SigningKey } from "../signing/index.js";
import type { AgentCard } from "../types.js";
import { Access, type Verifier } from "./access.js";
import { CardPublisher } from "./card.js";
import { Origins } from "./http/cors.js";
import { FetchExchange } from "./http/fetch-exchange.js";
import { Router } from "./http/router.js";
import type { Lifecycle } from "./lifecycle.js";
import { Pipeline, type ServerInterceptor } from "./pipeline.js";
import { type HostContext, withinLifetime } from "./request-lifetime.js";
import type { Service } from "./service.js";

/** The settings of a `Server`. */
export interface ServerOptions {
  /** One verifier for each security scheme that the card declares, by the scheme's name. */
  verifiers?: Readonly<Record<string, Verifier>>;
  /** Bounds on requests, streams and shutdown. */
  limits?: Partial<Limits>;
  /** The base URL for the card. By default `PUBLIC_URL`, or else the one each request used. */
  publicUrl?: string;
  /** The prefix that `fetch` is mounted under, such as `/a2a`. By default the public URL's path. */
  basePath?: string;
  /** Signs the card at start-up. It needs a public URL. */
  signingKey?: SigningKey;
  /** Whether to serve A2A 0.3 too. On by default. */
  legacy?: boolean;
  /** The web pages that may call, or `*`. By default `ALLOWED_ORIGINS`, or else none. */
  allowedOrigins?: readonly string[];
  /** Run around each call of the service, the first outermost. */
  interceptors?: readonly ServerInterceptor[];
  /** By default `console`. */
  logger?: Logger;
}

/**
 * Serves `service` as the agent that `card` describes.
 * The server writes the card's `supportedInterfaces` itself, keeping only their tenant.
 */
export class Server {
  /** Where this server writes its log. */
  readonly logger: Logger;
  #parts: () => Pick<Server, "pipeline" | "router">;

  constructor(service: Partial<Service> & Lifecycle, card: AgentCard, options: ServerOptions = {}) {
    const { verifiers = {}, legacy = true, interceptors = [], logger = console } = options;
    const limits = withDefaultLimits(options.limits);
    const access = new Access(card, verifiers, limits, logger);
    const publicUrl = options.publicUrl || env("PUBLIC_URL");
    const publicPath = publicUrl ? pathOf(publicUrl) : "";
    const basePath = options.basePath ?? publicPath;
    const publisher = new CardPublisher(card, publicUrl, options.signingKey, legacy);
    const origins = options.allowedOrigins ?? env("ALLOWED_ORIGINS")?.split(",");
    this.logger = logger;
    const pipeline = new Pipeline(service, card, access, publisher, limits, interceptors, logger);
    const router = new Router(pipeline, basePath, legacy, origins && new Origins(origins));
    const parts = { pipeline, router };
    this.#parts = () => parts;
  }

  /** What a binding calls. */
  get pipeline(): Pipeline {
    return this.#parts().pipeline;
  }

  /** What an HTTP adapter calls. */
  get router(): Router {
    return this.#parts().router;
  }

  /** For a subclass that learns its card late: serves as what `make` gives when first needed. */
  protected serveAs(make: () => Server): void {
    let made: Server | undefined;
    this.#parts = () => {
      made ??= make();
      return made;
    };
  }

  /**
   * Answers a request. It is bound to the server, so it can be passed on as a handler.
   * A serverless host passes its context third, which lets a task go on after the response.
   */
  readonly fetch = (request: Request, _env?: unknown, host?: HostContext): Promise<Response> =>
    new Promise((deliver) =>
      withinLifetime(() => this.router.handle(new FetchExchange(request, deliver)), host),
    );

  /** Starts the service now. Otherwise the first request does. It also undoes a drain. */
  async start(): Promise<void> {
    this.pipeline.supervisor.reset();
    await this.pipeline.publisher.start();
    await this.pipeline.supervisor.start();
  }

  /** Refuses new messages, gives running work its grace period, then ends open streams. */
  drain(): Promise<void> {
    return this.pipeline.supervisor.drain();
  }
}

function pathOf(publicUrl: string): string {
  const url = URL.canParse(publicUrl) ? new URL(publicUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname) {
    throw new SetupError("the public URL must look like https://agent.example.com/optional/path");
  }
  return url.pathname;
}
