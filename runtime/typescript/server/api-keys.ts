/** Verifies API keys. */

import { SetupError } from "../core/settings.js";
import type { Identity, Verifier } from "./access.js";

/**
 * Accepts a fixed set of secrets, each belonging to a named caller.
 *
 * `keys` maps callers to secrets, or is text such as `ann:key-a,bo:key-b`, in which a caller may
 * hold two keys while one replaces the other. `scopes` grants scopes by caller.
 */
export function apiKeyVerifier(
  keys: Readonly<Record<string, string>> | string,
  { scopes = {} }: { scopes?: Readonly<Record<string, readonly string[]>> } = {},
): Verifier {
  const granted = new Map(Object.entries(scopes));
  const identities = new Map<string, Identity>();
  for (const [subject, key] of typeof keys === "string" ? parse(keys) : Object.entries(keys)) {
    if (!subject || !key) {
      throw new SetupError("every API key needs a caller and a secret, as in ann:secret");
    }
    if (identities.has(key)) throw new SetupError(`the API key of "${subject}" is listed twice`);
    identities.set(key, { subject, scopes: granted.get(subject) });
  }
  return ({ value }) => {
    let found: Identity | undefined;
    for (const [key, identity] of identities) {
      if (equalInConstantTime(key, value)) found = identity;
    }
    return found;
  };
}

function parse(text: string): [string, string][] {
  return text.split(",").map((entry) => {
    const [subject = "", ...key] = entry.split(":");
    return [subject.trim(), key.join(":").trim()];
  });
}

/** Tells a stopwatch nothing about the secret. The web platform has no function for this. */
export function equalInConstantTime(secret: string, presented: string): boolean {
  let difference = secret.length ^ presented.length;
  for (let at = 0; at < presented.length; at++) {
    difference |= secret.charCodeAt(at % secret.length) ^ presented.charCodeAt(at);
  }
  return difference === 0;
}
