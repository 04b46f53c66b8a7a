/** The OAuth 2.0 client credentials grant. */

import { type A2AError, PermissionDeniedError, UnavailableError } from "../../errors.js";
import * as table from "../../tables/identity.js";
import type { SecurityScheme } from "../../types.js";
import { base64, type Scopes, type SecretSource, type Setting } from "../credentials.js";
import { CredentialsError } from "../errors.js";
import { origin, parseUrl, withoutQuery } from "../urls.js";
import { type HttpResponse, jsonObject, retryAfter, send } from "./exchange.js";

/** Where an `OAuthClient` asks for tokens, and for what. */
export interface OAuthOptions {
  /** The identity provider's URL, whose metadata names the token endpoint. */
  issuer?: string;
  /** Defaults to the issuer's, or else to the card's, if that lies on a trusted origin. */
  tokenUrl?: string;
  /** The agent's name at the identity provider. Auth0 and Entra ID need it. */
  audience?: string;
  /** Defaults to the scopes that the card requires, and a skill's once a call needs them. */
  scopes?: readonly string[];
}

const ACCEPT = { accept: "application/json" };

/** A credential that gets access tokens with a client id and secret, and renews them. */
export class OAuthClient {
  readonly #secret: { client_id: string; client_secret: string };
  readonly #options: OAuthOptions;
  #secretInForm = false;

  constructor(clientId: string, clientSecret: string, options: OAuthOptions = {}) {
    this.#secret = { client_id: clientId, client_secret: clientSecret };
    this.#options = options;
  }

  /** The tokens for one agent. Its client calls this; concurrent calls share one renewal. */
  tokens(scheme: SecurityScheme | undefined, scopes: Scopes, setting: Setting): SecretSource {
    let url = this.#tokenUrl(scheme, setting);
    const fixed = this.#fixedScopes(url);
    const ofSkills = fixed ? [] : scopes.ofSkills;
    let granted = (fixed ?? scopes.required).join(" ");
    let wanted = granted;
    let token = "";
    let renewAt = 0;
    let queue: Promise<unknown> = Promise.resolve();

    const renew = async (signal: AbortSignal) => {
      if (Date.now() < renewAt && wanted === granted) return token;
      url ??= await this.#discover(setting, signal);
      const scope = wanted;
      const [fresh, seconds] = await this.#grant(url, scope, setting, signal).catch((error) => {
        wanted = granted;
        throw error;
      });
      renewAt = Date.now() + 1000 * (seconds - Math.min(table.RENEW_AHEAD_SECONDS, seconds / 2));
      [token, granted] = [fresh, scope];
      return token;
    };
    const current = (signal: AbortSignal) => {
      // Calls take turns, so that each renews within its own time, unless one before it did.
      const turn = queue.then(() => renew(signal));
      queue = turn.catch(() => {});
      return turn;
    };
    current.reject = (refused: string, refusal: A2AError) => {
      if (!(refusal instanceof PermissionDeniedError)) {
        if (refused === token) renewAt = 0;
        return true;
      }
      // An issuer may refuse a request for every skill's scopes, so those named come first.
      const words = refusal.message.split(/[ ,]/);
      const named = ofSkills.filter((scope) => words.includes(scope));
      const all = new Set([...wanted.split(" "), ...(named.length ? named : ofSkills)]);
      wanted = [...all].join(" ").trim();
      return wanted !== granted || refused !== token;
    };
    return current;
  }

  /** Undefined if the issuer is to be asked. */
  #tokenUrl(scheme: SecurityScheme | undefined, { trusts }: Setting): URL | undefined {
    const { tokenUrl, issuer } = this.#options;
    if (issuer && !tokenUrl) return undefined;
    const text = tokenUrl ?? scheme?.oauth2SecurityScheme?.flows.clientCredentials?.tokenUrl;
    if (!text) {
      throw new CredentialsError("The card names no token URL for client credentials: pass issuer");
    }
    const url = parseUrl(text, undefined, CredentialsError);
    if (tokenUrl || trusts(url)) return url;
    throw new CredentialsError(
      `The card wants the client secret sent to ${origin(url)}: pass tokenUrl to allow that`,
    );
  }

  #fixedScopes(url: URL | undefined): readonly string[] | undefined {
    const { scopes, audience, issuer } = this.#options;
    const isEntra = table.ENTRA_URLS.some((start) => `${url ?? issuer}`.startsWith(start));
    // Entra ID grants an application all its roles under this name, and none by their own.
    return scopes ?? (isEntra && audience ? [`${audience}/.default`] : undefined);
  }

  async #discover({ fetch }: Setting, signal: AbortSignal): Promise<URL> {
    const text = this.#options.issuer?.replace(/\/$/, "") + table.ISSUER_METADATA_PATH;
    const url = parseUrl(text, undefined, CredentialsError);
    const response = await send({ method: "GET", url, headers: { ...ACCEPT } }, signal, { fetch });
    const named = `${jsonObject(await response.text(table.MAX_ISSUER_BYTES))?.token_endpoint}`;
    if (response.status >= 300 || !["https:", url.protocol].some((it) => named.startsWith(it))) {
      throw failure(table.noTokenEndpoint(url.href), response);
    }
    return parseUrl(named, undefined, CredentialsError);
  }

  /** A token, and for how many seconds it is good. */
  async #grant(
    url: URL,
    scope: string,
    { fetch }: Setting,
    signal: AbortSignal,
  ): Promise<[string, number]> {
    for (let tries = 1, inForm = this.#secretInForm; ; tries++, inForm = !inForm) {
      const response = await send(this.#request(url, scope, inForm), signal, { fetch });
      const grant = jsonObject(await response.text(table.MAX_ISSUER_BYTES)) ?? {};
      const { access_token: token, expires_in: lifetime, error } = grant;
      if (response.status < 300 && token && typeof token === "string") {
        this.#secretInForm = inForm;
        return [token, Number(lifetime ?? Infinity)];
      }
      // Providers let each application choose one of the two places for its secret.
      if (tries === 1 && (response.status === 401 || error === "invalid_client")) continue;
      // Only a plain error code is repeated: the rest of the body may quote the secret.
      const code = /^[a-z]+(_[a-z]+)+$/.test(`${error}`) ? `, ${error}` : "";
      throw failure(table.noToken(withoutQuery(url), response.status, code), response);
    }
  }

  #request(url: URL, scope: string, secretInForm: boolean) {
    const { audience } = this.#options;
    const pair = Object.values(this.#secret).map(encodeURIComponent).join(":");
    const headers = {
      ...ACCEPT,
      "content-type": "application/x-www-form-urlencoded",
      ...(!secretInForm && { authorization: `Basic ${base64(pair)}` }),
    };
    const form = new URLSearchParams({
      grant_type: "client_credentials",
      ...(scope && { scope }),
      ...(audience && { audience }),
      ...(secretInForm && this.#secret),
    });
    return { method: "POST", url, headers, body: form.toString() };
  }
}

function failure(message: string, response: HttpResponse): Error {
  return response.status >= 500 || response.status === 429
    ? new UnavailableError(message, { retryAfter: retryAfter(response) })
    : new CredentialsError(message);
}
