/** Serves a `Service` over JSON-RPC and HTTP+JSON, as a `fetch` handler. */

export type { Call, CallContext, Caller, CallMetadata, HeaderReader } from "../core/call.js";
export type { Logger } from "../core/logger.js";
export { SetupError } from "../core/settings.js";
export type { Identity, PresentedCredential, Verifier } from "./access.js";
export { apiKeyVerifier } from "./api-keys.js";
export { Server, type ServerOptions } from "./app.js";
export { type JwtOptions, jwtVerifier } from "./jwt.js";
export type { Lifecycle } from "./lifecycle.js";
export type { Pipeline, ServerInterceptor } from "./pipeline.js";
export type { HostContext } from "./request-lifetime.js";
export type { Service } from "./service.js";
