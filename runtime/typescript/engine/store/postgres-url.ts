/** Reads a PostgreSQL URL, and the variables that stand in for its parts, as libpq does. */

import { env, SetupError } from "../../core/settings.js";
import * as table from "../../tables/store.js";

const URL_PARTS =
  /^postgres(?:ql)?:\/\/(?:([^:@/]*)(?::([^@/]*))?@)?([^/?@]*)(?:\/([^?]*))?(?:\?(.*))?$/;
const HOST = /^(?:\[(.*)\]|([^:]*))(?::(\d*))?$/;
const VARIABLES = new Map(table.URL_PARAMETERS.map(splitPair));
const NUMBERS = ["connect_timeout", "keepalives", "keepalives_idle"];

/** Where a database is, and how to connect to it. */
export interface Location {
  /** Each host or socket folder, with its port. */
  readonly servers: readonly { host: string; port: number }[];
  /** The parameters that have a value, by libpq's names. `sslmode` always has one. */
  readonly settings: Readonly<Record<string, string | undefined>>;
}

/** Throws a `SetupError` that quotes no password. */
export function readUrl(url: string): Location {
  const settings = Object.fromEntries([...VARIABLES].map(([name, from]) => [name, env(from)]));
  for (const [name, value] of parameters(url)) if (value) settings[name] = decode(value);
  settings.sslmode ??= settings.sslrootcert === "system" ? "verify-full" : "prefer";
  for (const [name, choices] of table.URL_CHOICES.map(splitPair)) {
    const value = settings[name];
    if (value && !choices.split(", ").includes(value)) {
      throw new SetupError(table.unknownChoice(name, choices));
    }
  }
  if (settings.channel_binding === "require" && !settings.sslmode.startsWith("verify")) {
    settings.sslmode = "require";
  }
  const hosts = settings.host?.split(",") ?? table.DEFAULT_HOSTS;
  const ports = (settings.port ?? "").split(",").map((port) => port || "5432");
  const numbers = [...ports, ...NUMBERS.map((name) => settings[name] ?? "0")];
  const areValid = numbers.every((text) => /^\d+$/.test(text) && Number(text) < 2 ** 16);
  if (!areValid || ![1, hosts.length].includes(ports.length))
    throw new SetupError(table.INVALID_URL);
  const servers = hosts.map((host, index) => ({ host, port: Number(ports[index] ?? ports[0]) }));
  return { servers, settings };
}

function parameters(url: string): [string, string | undefined][] {
  const [whole, user, password, authority = "", dbname, query = ""] = URL_PARTS.exec(url) ?? [];
  const hosts = authority.split(",").map((host) => HOST.exec(host));
  if (!whole || hosts.includes(null)) throw new SetupError(table.INVALID_URL);
  const host = hosts.map((parts) => parts?.[1] ?? parts?.[2]).join();
  const port = hosts.map((parts) => parts?.[3]).join();
  const pairs = query
    .split("&")
    .filter(Boolean)
    .map((pair) => splitPair(pair === "ssl=true" ? "sslmode=require" : pair));
  for (const [name] of pairs) {
    if (VARIABLES.has(name) || table.IGNORED_URL_PARAMETERS.includes(name)) continue;
    // Before an `@`, the name may be a piece of a password.
    throw new SetupError(query.includes("@") ? table.INVALID_URL : table.unknownParameter(name));
  }
  return [...Object.entries({ user, password, dbname, host, port }), ...pairs];
}

function splitPair(pair: string): [string, string] {
  const [name = "", ...value] = pair.split("=");
  return [name, value.join("=")];
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new SetupError(table.INVALID_URL);
  }
}
