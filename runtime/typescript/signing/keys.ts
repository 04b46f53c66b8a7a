/** The keys that sign cards, and those that are trusted to have. */

import * as jose from "jose";
import { find, items } from "../compat/places.js";
import { attempt, isObject } from "../core/wire.js";
import type { AgentCard, AgentCardSignature } from "../types.js";
import { verifyCard } from "./card.js";

const ALGORITHMS = ["ES256", "EdDSA", "RS256"] as const;
type Algorithm = (typeof ALGORITHMS)[number];
type Signature = Pick<AgentCardSignature, "protected" | "signature">;

const MIN_RSA_BITS = 2048;

/** A private key, and the id by which verifiers know it. */
export class SigningKey {
  readonly #key: jose.CryptoKey;

  private constructor(
    readonly algorithm: Algorithm,
    readonly kid: string,
    key: jose.CryptoKey,
  ) {
    this.#key = key;
  }

  /**
   * Reads a private key in PKCS #8, which `openssl pkey` writes. Its type decides the algorithm.
   *
   * @throws {TypeError} It is not a P-256, Ed25519 or RSA private key.
   */
  static async fromPem(pem: string, kid: string): Promise<SigningKey> {
    const found = await load((algorithm) => jose.importPKCS8(firstBlock(pem), algorithm));
    if (!found) throw invalid("an unencrypted private key in PKCS #8 PEM (BEGIN PRIVATE KEY)");
    return new SigningKey(found.algorithm, kid, found.key);
  }

  /** The detached JWS of a payload. */
  async sign(payload: string): Promise<Signature> {
    const jws = await new jose.FlattenedSign(new TextEncoder().encode(payload))
      .setProtectedHeader({ alg: this.algorithm, kid: this.kid, typ: "JOSE" })
      .sign(this.#key);
    return { protected: jws.protected ?? "", signature: jws.signature };
  }
}

/** A public key with the one algorithm that it is used with. */
interface TrustedKey {
  readonly algorithm: Algorithm;
  readonly key: jose.CryptoKey;
  readonly kid?: string;
}

/** The public keys whose signatures a caller accepts. */
export class TrustStore {
  private constructor(private readonly keys: readonly TrustedKey[]) {}

  /**
   * Trusts one key. Without a `kid`, it is tried whatever id a signature gives.
   *
   * @throws {TypeError} It is not a P-256, Ed25519 or RSA public key.
   */
  static async fromPem(pem: string, kid?: string): Promise<TrustStore> {
    const found = await load((algorithm) => jose.importSPKI(firstBlock(pem), algorithm));
    if (!found) throw invalid("a public key in PEM (BEGIN PUBLIC KEY)");
    return new TrustStore([{ ...found, kid }]);
  }

  /**
   * Trusts the signature keys of a JSON Web Key Set, or one JSON Web Key. Others are skipped.
   *
   * @throws {TypeError} It has no such key.
   */
  static async fromJwks(jwks: unknown): Promise<TrustStore> {
    const listed: jose.JWK[] = items(find(jwks, "keys") ?? jwks).filter(isObject);
    const keys = (await Promise.all(listed.map(fromJwk))).filter((key) => key !== undefined);
    if (keys.length === 0) throw invalid("a JWKS with a key for signatures");
    return new TrustStore(keys);
  }

  /** The same as {@link verifyCard}. Clients call this, so that one with no keys bundles no JOSE. */
  verifyCard(json: unknown): Promise<AgentCard> {
    return verifyCard(json, this);
  }

  /** The keys that a signature's protected header names. No header can change a key's algorithm. */
  keysFor(signature: Signature): TrustedKey[] {
    const { alg, kid, crit } = attempt(() => jose.decodeProtectedHeader(signature)) ?? {};
    // No JWS extension is supported, so one that is marked critical cannot be honored.
    if (typeof kid !== "string" || crit !== undefined) return [];
    return this.keys.filter((key) => (key.kid ?? kid) === kid && key.algorithm === alg);
  }
}

async function fromJwk(jwk: jose.JWK): Promise<TrustedKey | undefined> {
  const { kty, crv, x, y, n, e, kid, alg, use, key_ops: operations } = jwk;
  if ((use ?? "sig") !== "sig" || !items(operations ?? "verify").includes("verify")) return;
  const found = await load((algorithm) => jose.importJWK({ kty, crv, x, y, n, e }, algorithm));
  if (!found || (alg ?? found.algorithm) !== found.algorithm) return;
  return { ...found, kid };
}

/** A key with its algorithm, if it is of a supported type. */
async function load(
  importAs: (algorithm: Algorithm) => Promise<jose.CryptoKey | Uint8Array>,
): Promise<TrustedKey | undefined> {
  for (const algorithm of ALGORITHMS) {
    const key = await importAs(algorithm).catch(() => undefined);
    if (!key || key instanceof Uint8Array) continue;
    const bits = find(key.algorithm, "modulusLength");
    if (typeof bits !== "number" || bits >= MIN_RSA_BITS) return { algorithm, key };
  }
  return undefined;
}

/** Tools put text around a key, such as the attributes of a PKCS #12 file. */
function firstBlock(pem: string): string {
  return /-----BEGIN [^-]*KEY-----[^-]*-----END [^-]*-----/.exec(pem)?.[0] ?? "";
}

function invalid(expected: string): TypeError {
  return new TypeError(`expected ${expected}: P-256, Ed25519, or RSA of at least 2048 bits`);
}
