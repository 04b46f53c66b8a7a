/** Puts credentials where the card's security schemes ask for them. */

import { type A2AError, PermissionDeniedError, UnauthenticatedError } from "../errors.js";
import { noScheme, schemeTakesNoCredential } from "../tables/client.js";
import type { AgentCard, SecurityScheme } from "../types.js";
import { CredentialsError, markNotRun } from "./errors.js";
import type { Fetch } from "./http/exchange.js";
import type { OAuthClient } from "./http/oauth.js";
import type { ClientCall, ClientInterceptor } from "./transport.js";
import { abortable } from "./watchdog.js";

/** A key, a token or `user:password`; a function that gives one for each request; or OAuth. */
export type Credential = string | (() => string | Promise<string>) | OAuthClient;

/** One credential for the card's first scheme that can take it, or several by scheme name. */
export type Credentials = Credential | Record<string, Credential>;

/** Gives the current value of a credential. One that can renew it is told of a refusal. */
export interface SecretSource {
  (signal: AbortSignal): string | Promise<string>;
  /** True if the next value may do better. */
  reject?(secret: string, refusal: A2AError): boolean;
}

/** The scopes that a card asks of one scheme: for every call, and for some of its skills. */
export interface Scopes {
  required: readonly string[];
  ofSkills: readonly string[];
}

/** What a credential may know of the client that uses it. */
export interface Setting {
  trusts(url: URL): boolean;
  fetch: Fetch | undefined;
}

/** A place in a request. */
type Slot = [location: string, name: string, httpScheme?: string];

/** Adds one client's credentials to its requests. */
export class Authorizer {
  readonly #placed: [Slot, SecretSource][] = [];

  constructor(card: AgentCard, credentials: Credentials, setting: Setting) {
    const schemes = new Map(Object.entries(card.securitySchemes ?? {}));
    const scopes = scopesByScheme(card, schemes);
    const taken = new Set<string>();
    for (const [name, credential] of assign(credentials, [...scopes.keys()], schemes)) {
      const scheme = schemes.get(name);
      const slot = slotOf(scheme);
      const key = `${slot[0]} ${slot[1].toLowerCase()}`;
      if (!/^(header|query|cookie) /.test(key)) {
        throw new CredentialsError(schemeTakesNoCredential(JSON.stringify(name)));
      }
      if (taken.has(key)) continue;
      taken.add(key);
      const asked = { required: scopes.get(name) ?? [], ofSkills: skillScopes(card, name) };
      const given = typeof credential === "string" ? () => credential : credential;
      const source = "tokens" in given ? given.tokens(scheme, asked, setting) : () => given();
      this.#placed.push([slot, source]);
    }
  }

  /** Makes a call with the credentials, and once more if a refused token can be renewed. */
  readonly intercept: ClientInterceptor = async (call, proceed) => {
    for (let mayRenew = true; ; mayRenew = false) {
      const authorized = { ...call, headers: { ...call.headers }, query: {} };
      const rejections = await this.place(authorized).catch((error) => {
        throw call.signal.aborted ? error : markNotRun(error);
      });
      try {
        return await proceed(authorized);
      } catch (error) {
        if (!(error instanceof UnauthenticatedError || error instanceof PermissionDeniedError))
          throw error;
        const verdicts = rejections.map((reject) => reject(error));
        if (!(mayRenew && verdicts.includes(true))) throw error;
      }
    }
  };

  /**
   * Writes the credentials into a request. Returns what to call if the agent refuses them: one
   * function for each credential that can be renewed.
   */
  async place({ headers, query, signal }: Pick<ClientCall, "headers" | "query" | "signal">) {
    const rejections: ((refusal: A2AError) => boolean | undefined)[] = [];
    for (const [[location, name, httpScheme], source] of this.#placed) {
      const pending = source(signal);
      const secret = typeof pending === "string" ? pending : await abortable(pending, signal);
      if (source.reject) rejections.push((refusal) => source.reject?.(secret, refusal));
      if (location === "query") {
        query[name] = secret;
      } else if (location === "cookie") {
        headers.cookie = `${headers.cookie ? `${headers.cookie}; ` : ""}${name}=${secret}`;
      } else {
        const value = httpScheme === "Basic" ? base64(secret) : secret;
        headers[name.toLowerCase()] = httpScheme ? `${httpScheme} ${value}` : value;
      }
    }
    return rejections;
  }
}

/** The text's UTF-8 bytes in base64. */
export function base64(text: string): string {
  return btoa(String.fromCharCode(...new TextEncoder().encode(text)));
}

/** The card's schemes in its order of preference, each with the scopes first asked of it. */
function scopesByScheme(card: AgentCard, schemes: Map<string, SecurityScheme>) {
  const scopes = new Map<string, string[]>();
  const required = [card, ...card.skills]
    .flatMap((each) => each.securityRequirements ?? [])
    .flatMap((each) => Object.entries(each.schemes ?? {}));
  const declared = [...schemes.keys()].sort().map((name) => [name, undefined] as const);
  for (const [name, wanted] of [...required, ...declared]) {
    if (schemes.has(name) && !scopes.has(name)) scopes.set(name, wanted?.list ?? []);
  }
  return scopes;
}

function skillScopes(card: AgentCard, name: string): string[] {
  const required = card.skills.flatMap((skill) => skill.securityRequirements ?? []);
  return required.flatMap(({ schemes }) => schemes?.[name]?.list ?? []);
}

function assign(
  credentials: Credentials,
  names: string[],
  schemes: Map<string, SecurityScheme>,
): [string, Credential][] {
  if (isSingle(credentials)) {
    const fits = (name: string) => {
      const [location, , httpScheme] = slotOf(schemes.get(name));
      return typeof credentials === "object" ? httpScheme === "Bearer" : location !== "tls";
    };
    // Many agents want a bearer token and do not say so.
    return [[names.find(fits) ?? "", credentials]];
  }
  const named = Object.entries(credentials);
  for (const [name] of named) {
    if (!schemes.has(name)) {
      throw new CredentialsError(noScheme(JSON.stringify(name), JSON.stringify(names)));
    }
  }
  return named.sort(([a], [b]) => names.indexOf(a) - names.indexOf(b));
}

/** Tells an `OAuthClient` by its prototype, which keeps the class out of bundles that lack it. */
export function isSingle(credentials: Credentials): credentials is Credential {
  return typeof credentials !== "object" || !!Object.getPrototypeOf(credentials)?.tokens;
}

function slotOf(scheme: SecurityScheme | undefined): Slot {
  const key = scheme?.apiKeySecurityScheme;
  if (key) return [key.location.toLowerCase(), key.name];
  if (scheme?.mtlsSecurityScheme) return ["tls", ""];
  const name = scheme?.httpAuthSecurityScheme?.scheme ?? "bearer";
  return ["header", "authorization", name.charAt(0).toUpperCase() + name.slice(1).toLowerCase()];
}
