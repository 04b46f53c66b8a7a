/** Verifies bearer JWTs. */

import * as jose from "jose";
import type { Logger } from "../core/logger.js";
import { SetupError } from "../core/settings.js";
import { A2AError } from "../errors.js";
import { COGNITO_URLS, ENTRA_URLS, LEEWAY_SECONDS, MIN_SECRET_BYTES } from "../tables/identity.js";
import type { Verifier } from "./access.js";
import { parseKeys, RemoteKeys } from "./jwks.js";

const PUBLIC_KEY_ALGORITHMS = "RS256 RS384 RS512 PS256 PS384 PS512 ES256 ES384 EdDSA".split(" ");
const SECRET_ALGORITHMS = ["HS256", "HS384", "HS512"];

/**
 * Whose tokens to accept. Signatures are checked against the keys that the issuer's metadata
 * names, unless one of `key`, `jwksUrl` and `secret` is given.
 */
export interface JwtOptions {
  issuer: string;
  /** A token must be meant for this audience, or for one of these. */
  audience: string | readonly string[];
  /** A public key as PEM, or a JWK or JWKS as JSON text. */
  key?: string;
  jwksUrl?: string;
  /** A shared secret, for HMAC. */
  secret?: string;
  /** Applies this provider's rules to an issuer whose URL does not show that it is one. */
  provider?: "entra" | "cognito";
}

type Key = jose.CryptoKey | jose.JWK | Uint8Array;
type KeySource = (alg: string, kid: string | undefined, logger: Logger) => Promise<Key[]>;

/**
 * Accepts a signed, unexpired JWT from `issuer` that is meant for `audience`.
 * Scopes come from the claim `scope` or `scp`.
 */
export function jwtVerifier(options: JwtOptions): Verifier {
  const { issuer, audience, provider } = options;
  if (!issuer || !audience?.length) {
    throw new SetupError("a JWT verifier needs an issuer and an audience");
  }
  const isEntra = provider === "entra" || ENTRA_URLS.some((url) => issuer.startsWith(url));
  const isCognito = provider === "cognito" || COGNITO_URLS.some((url) => issuer.startsWith(url));
  const audiences = new Set<unknown>([audience].flat());
  const keysFor = keySource(options);
  const algorithms = options.secret === undefined ? PUBLIC_KEY_ALGORITHMS : SECRET_ALGORITHMS;
  const checks = { issuer, algorithms, requiredClaims: ["exp"], clockTolerance: LEEWAY_SECONDS };
  return async ({ value: token }, logger) => {
    try {
      const { alg = "none", kid } = jose.decodeProtectedHeader(token);
      if (!algorithms.includes(alg)) throw new RangeError("the algorithm is not allowed");
      const verdicts = (await keysFor(alg, kid, logger)).map((key) =>
        jose.jwtVerify(token, key, checks),
      );
      const { payload: claims } = await Promise.any(verdicts).catch(({ errors }) => {
        throw errors.at(-1) ?? new RangeError("no key has the token's kid");
      });
      if (typeof claims.sub !== "string" || !claims.sub) throw new TypeError("no subject");
      if (!audiencesOf(claims, isCognito).some((each) => audiences.has(each))) {
        throw new DOMException("It is for another audience.", "InvalidAudience");
      }
      return { subject: claims.sub, issuer, scopes: scopesOf(claims, isEntra), claims };
    } catch (error) {
      if (error instanceof A2AError) throw error;
      logger.info(`refused a token: ${(error as Error).name}`);
      return undefined;
    }
  };
}

function keySource({ issuer, key, jwksUrl, secret }: JwtOptions): KeySource {
  if ([key, jwksUrl, secret].filter((source) => source !== undefined).length > 1) {
    throw new SetupError("a JWT verifier takes at most one of key, jwksUrl and secret");
  }
  if (key !== undefined) return fixedKeys(key.trim());
  if (secret === undefined) {
    const remote = new RemoteKeys(issuer, jwksUrl);
    return async (_, kid, logger) => named(await remote.get(kid, logger), kid);
  }
  const bytes = new TextEncoder().encode(secret);
  if (bytes.length < MIN_SECRET_BYTES) {
    throw new SetupError(`a JWT secret needs at least ${MIN_SECRET_BYTES} bytes`);
  }
  return async () => [bytes];
}

function fixedKeys(text: string): KeySource {
  if (text.startsWith("{")) {
    const keys = parseKeys(text);
    return async (_, kid) => named(keys, kid);
  }
  if (!text.startsWith("-----BEGIN PUBLIC KEY-----")) {
    throw new SetupError("a JWT key is an RSA, EC or Ed25519 public key, as PEM, a JWK or a JWKS");
  }
  // Web Crypto binds a key to one algorithm as it imports it.
  const imported = new Map<string, Promise<jose.CryptoKey>>();
  return async (alg) => {
    const key = imported.get(alg) ?? jose.importSPKI(text, alg);
    imported.set(alg, key);
    return [await key];
  };
}

function named(keys: jose.JWK[], kid: string | undefined): jose.JWK[] {
  return keys.filter((key) => kid === undefined || key.kid === undefined || key.kid === kid);
}

function audiencesOf(
  { aud, token_use, client_id }: jose.JWTPayload,
  isCognito: boolean,
): unknown[] {
  // Cognito's access tokens have no audience, and name only the app that asked for them.
  return [aud ?? (isCognito && token_use === "access" ? client_id : [])].flat();
}

function scopesOf({ scope, scp, roles }: jose.JWTPayload, isEntra: boolean): string[] {
  // Entra ID gives an application roles where it gives a user scopes.
  const granted = scope ?? scp ?? (isEntra && roles);
  if (typeof granted === "string") return granted.split(" ").filter(Boolean);
  return Array.isArray(granted) ? granted.filter((item) => typeof item === "string") : [];
}
