/** The Agent Card as the server publishes it. */

import { base64url } from "jose";
import { LEGACY_VERSION, publishCard } from "../compat/index.js";
import { env, SetupError } from "../core/settings.js";
import type { JsonObject } from "../core/wire.js";
import { HTTP_JSON_BINDING, JSONRPC_BINDING, PROTOCOL_VERSION } from "../protocol.js";
import { type SigningKey, signCard } from "../signing/index.js";
import { BINDING as GRPC_BINDING } from "../tables/grpc.js";
import { AgentCard, type AgentInterface } from "../types.js";

/** Fills in a card's interfaces, signs it and renders it. */
export class CardPublisher {
  #latest: { baseUrl: string; document: Promise<{ body: string; etag: string }> } | undefined;
  #grpcPort: number | undefined;

  constructor(
    private readonly card: AgentCard,
    readonly publicUrl: string | undefined,
    private readonly signingKey: SigningKey | undefined,
    private readonly legacy: boolean,
  ) {
    if (signingKey && !publicUrl) {
      // Otherwise anyone could get a signature on a card that points at their own host.
      throw new SetupError("a signed card needs a fixed address: set PUBLIC_URL or publicUrl");
    }
  }

  /** Prepares the card, if its address is known. */
  async start(): Promise<void> {
    if (this.publicUrl) await this.document(this.publicUrl);
  }

  /** Lists the gRPC interface from now on. */
  addGrpc(port: number): void {
    this.#grpcPort = port;
    this.#latest = undefined;
  }

  /** The card with this server's interfaces and signature. A signed one stays as it is. */
  async complete(card: AgentCard, url: string): Promise<AgentCard> {
    if (card.signatures?.length && !this.signingKey) return card;
    const tenant = card.supportedInterfaces.find((each) => each.tenant)?.tenant;
    const current = { url, protocolVersion: PROTOCOL_VERSION, tenant };
    const jsonRpc: AgentInterface = { ...current, protocolBinding: JSONRPC_BINDING };
    const supportedInterfaces = [jsonRpc, { ...current, protocolBinding: HTTP_JSON_BINDING }];
    if (this.#grpcPort) {
      const address = env("GRPC_PUBLIC_URL") ?? `${new URL(url).hostname}:${this.#grpcPort}`;
      supportedInterfaces.push({ ...current, protocolBinding: GRPC_BINDING, url: address });
    }
    // 0.3 cannot name a tenant.
    if (this.legacy && !tenant)
      supportedInterfaces.push({ ...jsonRpc, protocolVersion: LEGACY_VERSION });
    const completed = AgentCard.parse({ ...card, supportedInterfaces, signatures: [] });
    return this.signingKey ? signCard(completed, this.signingKey) : completed;
  }

  /** The base URL, and the card as it is served there. */
  async published(localUrl: string): Promise<{ url: string; card: JsonObject }> {
    const url = this.publicUrl || localUrl;
    return { url, card: JSON.parse((await this.document(url)).body) };
  }

  /** The JSON of the card at a base URL, and its ETag. */
  document(baseUrl: string): Promise<{ body: string; etag: string }> {
    if (this.#latest?.baseUrl !== baseUrl) {
      this.#latest = { baseUrl, document: this.#render(baseUrl) };
    }
    return this.#latest.document;
  }

  async #render(baseUrl: string) {
    const card = await this.complete(this.card, baseUrl);
    const body = JSON.stringify(this.legacy ? publishCard(card) : card);
    const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(body));
    return { body, etag: `"${base64url.encode(new Uint8Array(digest))}"` };
  }
}
