/** How an operation becomes an HTTP request in each binding. */

import { InvalidParamsError } from "../../errors.js";
import {
  A2A_MEDIA_TYPE,
  EXTENSIONS_HEADER,
  type Operation,
  PROTOCOL_VERSION,
} from "../../protocol.js";
import { notASegment } from "../../tables/client.js";
import { below } from "../urls.js";
import type { HttpRequest } from "./exchange.js";

type AnyOperation = Operation<unknown, unknown>;
type Encoded = Omit<HttpRequest, "headers">;

/** One way to speak the protocol over HTTP. */
export interface Binding {
  version: string;
  mediaType: string;
  extensionsHeader: string;
  /** Builds the request for the interface at `url`. */
  encode(url: URL, operation: AnyOperation, request: unknown): Encoded;
  /** Turns a result into 1.0. */
  upgrade?(operation: AnyOperation, result: unknown): unknown;
}

let lastId = 0;

export const JSON_RPC: Binding = {
  version: PROTOCOL_VERSION,
  mediaType: "application/json",
  extensionsHeader: EXTENSIONS_HEADER,
  encode: (url, operation, request) => envelope(url, operation.name, request),
};

export const HTTP_JSON: Binding = {
  ...JSON_RPC,
  mediaType: A2A_MEDIA_TYPE,
  encode(url, operation, request) {
    const fields: Record<string, unknown> = { ...(request as object) };
    const path = (fields.tenant ? "/{tenant}" : "") + operation.routes[0].path;
    return route(url, operation, path, fields, request);
  },
};

/** A request of JSON-RPC. */
export function envelope(url: URL, method: string, params: unknown): Encoded {
  const body = JSON.stringify({ jsonrpc: "2.0", id: ++lastId, method, params });
  return { method: "POST", url, body };
}

/** A request of HTTP+JSON. `fields` fill the path, and the query if there is no body. */
export function route(
  base: URL,
  { routes: [{ method }] }: AnyOperation,
  path: string,
  fields: Record<string, unknown>,
  body: unknown,
): Encoded {
  const filled = path.replace(/{(\w+)}/g, (_, name) => {
    const value = `${fields[name] ?? ""}`;
    fields[name] = undefined;
    if (/^\.{0,2}$/.test(value)) throw new InvalidParamsError(notASegment(name, value));
    return encodeURIComponent(value);
  });
  const url = below(base, filled);
  if (method === "POST") return { method, url, body: JSON.stringify(body) };
  for (const [name, value] of Object.entries(fields)) {
    if (value != null) url.searchParams.append(name, `${value}`);
  }
  return { method, url };
}
