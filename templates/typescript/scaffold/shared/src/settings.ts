/** Where tasks are kept, and who may call. */

import { CARD } from "sample-name-a2a/sample-path/server";
import { type AgentOptions, apiKeyVerifier } from "sample-name-a2a/server";

/** The agent's options, from environment variables. */
export function settings(environment: Record<string, string | undefined>): AgentOptions {
  const schemes = Object.keys(CARD.securitySchemes ?? {});
  if (schemes.length > 0 && !environment.API_KEYS) {
    console.warn("API_KEYS is not set, so no credentials are accepted");
  }
  // For tokens from an identity provider, give that scheme a jwtVerifier instead.
  const verifier = apiKeyVerifier(environment.API_KEYS || {});
  return {
    databaseUrl: environment.DATABASE_URL || "sqlite:tasks.db",
    verifiers: Object.fromEntries(schemes.map((scheme) => [scheme, verifier])),
  };
}
