/** Call A2A agents: discovery, both bindings, credentials, retries and resumable streams. */

export { Client, type Content, type SendOptions } from "./client.js";
export type { Credential, Credentials } from "./credentials.js";
export {
  CallTimeoutError,
  ClientError,
  CredentialsError,
  DiscoveryError,
  didNotRun,
  markNotRun,
  ResponseTooLargeError,
  StreamEndedError,
  TransportError,
} from "./errors.js";
export type { Fetch, HttpRequest } from "./http/exchange.js";
export { globalFetch } from "./http/global-fetch.js";
export type { InProcessAgent } from "./http/in-process.js";
export { OAuthClient, type OAuthOptions } from "./http/oauth.js";
export type { CallOptions, ClientOptions } from "./options.js";
export type { RetryPolicy } from "./retry.js";
export type { Run } from "./run.js";
export type { ClientCall, ClientInterceptor, Proceed, Transport } from "./transport.js";
