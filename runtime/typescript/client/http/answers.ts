/** Reads what an agent answers over HTTP: a result, which may need repairs, or an error. */

import { isObject, ParseError } from "../../core/wire.js";
import {
  type A2AError,
  errorFromJsonRpc,
  errorFromStatus,
  InvalidAgentResponseError,
} from "../../errors.js";
import * as table from "../../tables/client.js";
import type { StreamResponse } from "../../types.js";
import { markNotRun } from "../errors.js";
import type { ClientCall } from "../transport.js";
import type { Binding } from "./binding.js";
import { type HttpResponse, jsonObject, retryAfter } from "./exchange.js";

export type Ids = { taskId?: string; contextId?: string };

/** Reads the answers of one call. */
export class AnswerReader {
  /** The ids of the first event that names its task. */
  #ids: Ids | undefined;
  #repair: ((result: unknown, ids?: Ids) => unknown) | undefined;

  /** `logged` has the repairs that need not be logged again. */
  constructor(
    private readonly call: ClientCall,
    private readonly binding: Binding,
    private readonly logged: Set<string>,
    private readonly logger: Pick<Console, "warn"> = console,
  ) {}

  /** The result or the event in a body, or undefined for one to skip. Repairs give a promise. */
  read(body: string): unknown {
    const { operation } = this.call;
    const document = body ? jsonObject(body) : {};
    if (!document) throw this.#malformed("not a JSON object");
    const { error, jsonrpc, result: given = document } = document;
    if (error != null) {
      const status = Number(Object(error).code) || 500;
      throw jsonrpc ? errorFromJsonRpc(error) : errorFromStatus(status, document);
    }
    const result = this.binding.upgrade?.(operation, given ?? {}) ?? given ?? {};
    try {
      return this.#parse(result);
    } catch {
      return this.#repaired(result);
    }
  }

  #parse(result: unknown): unknown {
    const answer = this.call.operation.response.parse(result);
    if (this.call.operation.streaming) this.#ids ??= idsOf(answer as StreamResponse);
    return answer;
  }

  async #repaired(result: unknown): Promise<unknown> {
    this.#repair ??= (await import("./lenient.js")).repairer(this.call, this.logged, this.logger);
    const repaired = this.#repair(result, this.#ids);
    try {
      return repaired === undefined ? undefined : this.#parse(repaired);
    } catch (cause) {
      throw cause instanceof ParseError ? this.#malformed(cause.message) : cause;
    }
  }

  #malformed(cause: string): A2AError {
    return new InvalidAgentResponseError(table.malformed(this.call.operation.name, cause));
  }
}

function idsOf({ task, statusUpdate, artifactUpdate, message }: StreamResponse) {
  const update = statusUpdate ?? artifactUpdate ?? message;
  const ids = { taskId: task?.id ?? update?.taskId, contextId: (task ?? update)?.contextId };
  return ids.taskId && ids.taskId !== table.UNKNOWN_ID ? ids : undefined;
}

/** The error in a failed response, be it in either binding's form or a proxy's page. */
export function httpError(response: HttpResponse, body: string, secrets: string[]): A2AError {
  const { status, url } = response;
  const { error: given, jsonrpc } = jsonObject(body) ?? {};
  const quote = () => excerpt(body, [...secrets, url.search.slice(1)]);
  const found = isObject(given)
    ? given
    : { message: table.httpStatus("The agent", status) + quote() };
  // A gateway's failure counts as the agent being unavailable.
  const meant = status === 502 || status === 504 ? 503 : status;
  let error = errorFromStatus(meant, { details: found.data, ...found });
  // On JSON-RPC only a transport's status says more than the code.
  if (jsonrpc && found === given && !error.isTransport) error = errorFromJsonRpc(found);
  error.retryAfter = retryAfter(response);
  // A proxy's 503 proves nothing. Only the agent's own, with both marks, is a promise.
  const promised =
    status === 503 &&
    error.retryAfter !== undefined &&
    error.details.some((detail) => detail.reason === error.reason);
  return markNotRun(error, promised);
}

/** The start of a body, as one printable line without the secrets that it may quote. */
function excerpt(body: string, secrets: string[]): string {
  const words = secrets.flatMap((each) => each.split(/[ ;=&]/));
  const hidden = [...secrets, ...words.filter((word) => word.length >= table.SECRET_CHARS)];
  let text = body.slice(0, 2 ** 16);
  for (const secret of hidden) if (secret) text = text.replaceAll(secret, "*");
  const line = text.replace(/[\p{Cc} ]+/gu, " ").trim();
  return line && `: ${line.slice(0, table.EXCERPT_CHARS)}`;
}
