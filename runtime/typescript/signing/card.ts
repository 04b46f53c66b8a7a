/** Signing a card, and reading one only as far as a signature covers it. */

import canonicalize from "canonicalize";
import { base64url, flattenedVerify } from "jose";
import { readCard } from "../compat/index.js";
import { find } from "../compat/places.js";
import { attempt, isObject } from "../core/wire.js";
import { AgentCard } from "../types.js";
import type { SigningKey, TrustStore } from "./keys.js";

/** Later signatures are ignored, which bounds the work that a card can cause. */
const MAX_SIGNATURES = 16;

/** A card is not signed by a trusted key, or was changed after it was signed. */
export class SignatureError extends Error {
  override name = "SignatureError";
}

/** A copy of the card with one more signature. Others are kept, so that keys can be rotated. */
export async function signCard(card: AgentCard, key: SigningKey): Promise<AgentCard> {
  const canonical = AgentCard.parse(card);
  const added = await key.sign(payloadOf(canonical));
  return { ...canonical, signatures: [...(canonical.signatures ?? []), added] };
}

/**
 * Reads a card's JSON as it was received, if a trusted key signed it.
 *
 * The result is built from the signed bytes alone. Whatever else came with them, such as the 0.3
 * fields of a dual card, is left out. A key or a `jku` that the card offers is never used.
 *
 * @throws {SignatureError} No signature is both by a trusted key and over this card.
 * @throws {CardError} The signature is good, but what it covers is not a usable card.
 */
export async function verifyCard(json: unknown, trust: TrustStore): Promise<AgentCard> {
  if (!isObject(json) || !Array.isArray(json.signatures) || json.signatures.length === 0) {
    throw new SignatureError("the card is not signed");
  }
  // The specification's form, then the whole document, as a 0.3 or a newer agent signs it.
  const forms = [attempt(() => AgentCard.parse(json)), json];
  const payloads = forms.flatMap((form) => (form && attempt(() => payloadOf(form))) ?? []);

  let failure = "no signature of the card is by a trusted key";
  for (const entry of json.signatures.slice(0, MAX_SIGNATURES)) {
    const [header, signature] = [find(entry, "protected"), find(entry, "signature")];
    if (typeof header !== "string" || typeof signature !== "string") continue;
    const candidate = { protected: header, signature };
    for (const { key, algorithm } of trust.keysFor(candidate)) {
      failure = "the signature does not match the card";
      for (const payload of payloads) {
        const jws = { ...candidate, payload: base64url.encode(payload) };
        if (await flattenedVerify(jws, key, { algorithms: [algorithm] }).catch(() => false)) {
          return { ...readCard(JSON.parse(payload)), signatures: [candidate] };
        }
      }
    }
  }
  throw new SignatureError(failure);
}

function payloadOf(card: object): string {
  return canonicalize({ ...card, signatures: undefined }) ?? "";
}
