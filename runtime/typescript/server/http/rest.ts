/** The HTTP+JSON binding. */

import { isObject } from "../../core/wire.js";
import { type A2AError, InvalidRequestError } from "../../errors.js";
import { A2A_MEDIA_TYPE, OPERATIONS, type Operation, PROTOCOL_VERSION } from "../../protocol.js";
import * as table from "../../tables/server.js";
import { toText } from "../encoded.js";
import { type Binding, type Invocation, requestedVersion } from "./binding.js";
import type { Exchange } from "./exchange.js";

const VERSIONS = [PROTOCOL_VERSION];

// The first match wins: routes without a tenant come first, and among those the ones with a verb,
// as in `/tasks/{id}:cancel`, since an id may hold a colon too.
const ROUTES = ["", "/{tenant}"].flatMap((prefix) =>
  OPERATIONS.flatMap((operation) => operation.routes.map((route) => ({ ...route, operation })))
    .sort((a, b) => Number(b.path.includes(":")) - Number(a.path.includes(":")))
    .map(({ method, path, operation }) => {
      const pattern = (prefix + path).replace(/\{(\w+)\}/g, "(?<$1>[^/]+)");
      return { method, pattern: new RegExp(`^${pattern}$`), operation };
    }),
);

/** The call that a method and path stand for. */
export function findRoute(method: string, path: string): Rest | undefined {
  for (const route of ROUTES) {
    const match = route.method === method && route.pattern.exec(path);
    if (match) return new Rest(route.operation, match.groups && decoded(match.groups));
  }
  return undefined;
}

/** The methods that have a route at `path`. */
export function allowedMethods(path: string): string[] {
  return ROUTES.filter((route) => route.pattern.test(path)).map((route) => route.method);
}

/** One HTTP+JSON call. */
export class Rest implements Binding {
  readonly mediaType = A2A_MEDIA_TYPE;
  readonly version = PROTOCOL_VERSION;
  readonly encode = toText;

  constructor(
    private readonly operation: Operation,
    private readonly pathFields: Record<string, string> | undefined,
  ) {}

  decode(exchange: Exchange, body: unknown): Invocation {
    const { operation } = this;
    requestedVersion(exchange, VERSIONS);
    if (body === undefined || body === null)
      return { operation, params: this.#fromQuery(exchange.query) };
    if (!isObject(body)) throw new InvalidRequestError(table.BODY_NOT_OBJECT);
    return { operation, params: Object.assign(body, this.pathFields) };
  }

  encodeError(error: A2AError): [number, string] {
    return [error.httpStatus, JSON.stringify(error.toStatus())];
  }

  #fromQuery(query: URLSearchParams | undefined): Record<string, unknown> {
    // Of a repeated name, the first counts.
    const given = [...(query ?? [])].filter(([, value]) => value !== "").reverse();
    const fields: Record<string, unknown> = { ...Object.fromEntries(given), ...this.pathFields };
    // A query has only text, so `true` is a boolean just where text is refused.
    const words = Object.keys(fields).filter((name) => /^(true|false)$/.test(`${fields[name]}`));
    for (let left = words.length; left > 0; left--) {
      const refused = this.operation.request["~standard"].validate(fields).issues?.[0]?.path[0];
      const name = words.find((each) => jsonName(each) === refused);
      if (name === undefined || typeof fields[name] !== "string") break;
      fields[name] = fields[name] === "true";
    }
    return fields;
  }
}

function jsonName(name: string): string {
  return name.replace(/_(.)/g, (_, next) => next.toUpperCase());
}

function decoded(fields: Record<string, string>): Record<string, string> {
  try {
    const entries = Object.entries(fields);
    return Object.fromEntries(entries.map(([name, text]) => [name, decodeURIComponent(text)]));
  } catch {
    throw new InvalidRequestError(table.MALFORMED_PATH);
  }
}
