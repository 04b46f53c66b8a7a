/** Where tasks are kept, and who may call. */

import type { SecurityScheme } from "sample-name-a2a";
import { CARD } from "sample-name-a2a/sample-path/server";
import { type AgentOptions, apiKeyVerifier, jwtVerifier } from "sample-name-a2a/server";

/** The agent's options, from environment variables. */
export function settings(environment: Record<string, string | undefined>): AgentOptions {
  const { API_KEYS: keys, JWT_ISSUER: issuer, JWT_AUDIENCE = "" } = environment;
  const schemes = Object.entries(CARD.securitySchemes ?? {});
  if (schemes.length > 0 && !keys && !issuer) {
    console.warn("API_KEYS and JWT_ISSUER are not set, so no credentials are accepted");
  }
  const secrets = apiKeyVerifier(keys || {});
  const audience = JWT_AUDIENCE.split(/[ ,]/).filter(Boolean);
  const tokens = issuer ? jwtVerifier({ issuer, audience }) : secrets;
  return {
    databaseUrl: environment.DATABASE_URL || "sqlite:tasks.db",
    verifiers: Object.fromEntries(
      schemes.map(([name, scheme]) => [name, takesTokens(scheme) ? tokens : secrets]),
    ),
  };
}

function takesTokens(scheme: SecurityScheme): boolean {
  const http = scheme.httpAuthSecurityScheme;
  if (http) return http.scheme.toLowerCase() === "bearer";
  return Boolean(scheme.oauth2SecurityScheme ?? scheme.openIdConnectSecurityScheme);
}
