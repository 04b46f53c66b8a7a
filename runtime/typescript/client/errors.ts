/** Failures that the client finds itself, and what a failure proves about the request. */

import { KIND } from "../core/copies.js";
import { A2AError } from "../errors.js";
import { NOT_OFFERED, NOT_OFFERED_STATUSES, TRANSIENT } from "../tables/client.js";

/** A failure that the client found, as opposed to an error that the agent sent. */
export class ClientError extends A2AError {
  static override readonly [KIND]: string = "ClientError";
}

/** The agent could not be reached, or the connection to it broke. */
export class TransportError extends ClientError {
  static override readonly [KIND]: string = "TransportError";
}

/** The agent did not answer in time. It may still be working. */
export class CallTimeoutError extends TransportError {
  static override readonly [KIND]: string = "CallTimeoutError";
}

/** A stream closed before its task reached a terminal or interrupted state. */
export class StreamEndedError extends TransportError {
  static override readonly [KIND]: string = "StreamEndedError";
}

/** There is no usable Agent Card, or the card offers no interface the client may use. */
export class DiscoveryError extends ClientError {
  static override readonly [KIND]: string = "DiscoveryError";
}

/** A credential could not be obtained, or cannot be sent as the card asks. */
export class CredentialsError extends ClientError {
  static override readonly [KIND]: string = "CredentialsError";
}

/** A response, an event or a card is larger than the client's limit. */
export class ResponseTooLargeError extends ClientError {
  static override readonly [KIND]: string = "ResponseTooLargeError";
}

// A registered symbol, so that every copy of the bindings reads the mark.
const NOT_RUN = Symbol.for("a2a-codegen.notRun");

/**
 * Whether the call that threw `error` provably had no effect. If so, it is safe to send the same
 * work again, or to another agent. False means unknown.
 */
export function didNotRun(error: unknown): boolean {
  return error instanceof Error && Reflect.get(error, NOT_RUN) === true;
}

/** Records whether the request behind `error` provably had no effect. */
export function markNotRun<E>(error: E, proven = true): E {
  if (error instanceof A2AError) {
    Object.defineProperty(error, NOT_RUN, { value: proven, configurable: true });
  }
  return error;
}

/** Whether it is an agent's error with one of these reasons. */
export function isAmong(error: unknown, reasons: readonly string[]): boolean {
  return error instanceof A2AError && reasons.includes(error.reason);
}

/** Whether the fault may be gone a moment later. */
export function isTransient(error: unknown): error is A2AError {
  return error instanceof TransportError || isAmong(error, TRANSIENT);
}

/** Whether the agent says that it has no such operation. */
export function isNotOffered(error: unknown): boolean {
  const status = error instanceof A2AError && `${error.httpStatus}`;
  return isAmong(error, NOT_OFFERED) || NOT_OFFERED_STATUSES.some((each) => each === status);
}
