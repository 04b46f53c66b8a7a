/** Reads what an agent answers over HTTP: a result, which may need repairs, or an error. */

import type { AnswerRepair } from "../../compat/answers.js";
import { isObject, ParseError } from "../../core/wire.js";
import {
  type A2AError,
  errorFromJsonRpc,
  errorFromStatus,
  InvalidAgentResponseError,
} from "../../errors.js";
import * as table from "../../tables/client.js";
import type { Message, StreamResponse } from "../../types.js";
import { markNotRun } from "../errors.js";
import type { ClientCall } from "../transport.js";
import { origin } from "../urls.js";
import type { Binding } from "./binding.js";
import { type HttpResponse, jsonObject, retryAfter } from "./exchange.js";

/** Reads the answers of one call. */
export class AnswerReader {
  /** The ids of the first event that names its task. */
  #ids: Record<string, string | undefined> | undefined;
  #repair: AnswerRepair | undefined;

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
    this.#repair ??= new (await import("./lenient.js")).AnswerRepair();
    const { operation, request } = this.call;
    const { id, message: sent } = request as { id?: string; message?: Message };
    this.#repair.ids = this.#ids ?? { taskId: sent?.taskId ?? id };
    const repaired = this.#repair.repair(operation, result);
    const news = [...this.#repair.notes].filter((note) => !this.logged.has(note)).sort();
    for (const note of news) this.logged.add(note);
    const agent = origin(this.call.interface.url);
    if (news.length) this.logger.warn(table.repaired(operation.name, agent, news.join(", ")));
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
  const found = isObject(given)
    ? given
    : {
        message:
          table.httpStatus("The agent", status) + excerpt(body, [...secrets, url.search.slice(1)]),
      };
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
  const text = hidden.reduce(
    (rest, it) => (it ? rest.replaceAll(it, "*") : rest),
    body.slice(0, 2 ** 16),
  );
  const line = text
    .replace(/[\p{Cc} ]+/gu, " ")
    .trim()
    .slice(0, table.EXCERPT_CHARS);
  return line && `: ${line}`;
}
