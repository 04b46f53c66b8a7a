/** Translating calls, their results and webhook bodies between 0.3 and 1.0. */

import { isObject } from "../core/wire.js";
import { MethodNotFoundError, UnsupportedOperationError } from "../errors.js";
import { OPERATIONS, type Operation } from "../protocol.js";
import type { AgentCard } from "../types.js";
import { publishCard, upgradeCard } from "./card.js";
import { MAPPING } from "./mapping.js";
import { read } from "./read.js";
import type { Method } from "./rules.js";
import { write } from "./write.js";

type Named = { readonly name: string };

/** The operation that a 0.3 method stands for. */
export function legacyOperation(method: string): Operation | undefined {
  const name = MAPPING.methods.find((it) => it.name === method)?.operation;
  return OPERATIONS.find((operation) => operation.name === name);
}

/** For a first-generation method such as `tasks/send`, a sentence that names its replacement. */
export function replacementFor(method: string): string | undefined {
  const found = MAPPING.methods.find((it) => it.retired === method);
  return found && `${method} is from A2A 0.1: call ${found.operation} (${found.name} in A2A 0.3)`;
}

/**
 * Turns a 0.3 call into its operation and 1.0 parameters.
 *
 * @throws {MethodNotFoundError} 0.3 has no such method.
 */
export function upgradeRequest(method: string, params: unknown): [Operation, unknown] {
  const operation = legacyOperation(method);
  if (operation) return [operation, read(methodOf(operation).request, params ?? {})];
  throw new MethodNotFoundError(replacementFor(method) ?? "A2A 0.3 has no such method");
}

/**
 * Turns a 1.0 call into its 0.3 method and parameters.
 *
 * @throws {UnsupportedOperationError} 0.3 lacks the operation.
 */
export function downgradeRequest(operation: Named, params: unknown): [string, unknown] {
  const method = methodOf(operation);
  return [method.name, write(method.request, params)];
}

/** Turns the result of a 0.3 call, or an event of its stream, into 1.0. HTTP+JSON's differ. */
export function upgradeResponse(operation: Named, result: unknown, isRest = false): unknown {
  const type = methodOf(operation).response;
  if (type === "AgentCard" && isObject(result)) return upgradeCard(result);
  return read(isRest ? `Proto${type}` : type, result);
}

/**
 * The path and the body of a call over 0.3's HTTP+JSON.
 *
 * @throws {UnsupportedOperationError} 0.3 lacks the operation.
 */
export function downgradeRoute(operation: Operation<unknown>, params: unknown): [string, unknown] {
  const body = write(`Proto${methodOf(operation).request}`, params);
  return [`/v1${operation.routes[0].path.replace("extendedAgentCard", "card")}`, body];
}

/** Turns the result of an operation, or one event of its stream, into 0.3. */
export function downgradeResponse(operation: Named, result: unknown): unknown {
  const type = methodOf(operation).response;
  return type === "AgentCard" ? publishCard(result as AgentCard) : write(type, result);
}

/** Turns a webhook's body, of either version, into a `StreamResponse`. */
export function upgradeEvent(event: unknown): unknown {
  return read("StreamResponse", event);
}

/** Turns a `StreamResponse` into 0.3. */
export function downgradeEvent(event: unknown): unknown {
  return write("StreamResponse", event);
}

function methodOf({ name }: Named): Method {
  const method = MAPPING.methods.find((it) => it.operation === name);
  if (!method) throw new UnsupportedOperationError(`A2A 0.3 has no ${name}`);
  return method;
}
