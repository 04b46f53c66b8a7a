/** The JSON-RPC binding, in 1.0 and in 0.3. */

import * as compat from "../../compat/index.js";
import { concat, stringify, type Text } from "../../core/rope.js";
import { isObject } from "../../core/wire.js";
import * as errors from "../../errors.js";
import type { Limits } from "../../limits.js";
import { OPERATIONS, type Operation, PROTOCOL_VERSION } from "../../protocol.js";
import * as table from "../../tables/server.js";
import { toText, toWire } from "../encoded.js";
import { overlongList } from "../memory.js";
import { type Binding, type Invocation, requestedVersion } from "./binding.js";
import type { Exchange } from "./exchange.js";

const SHORT_ID = new RegExp(`^.{0,${table.MAX_ID_CHARACTERS}}$`, "su");
const BY_NAME = new Map<string, Operation>(OPERATIONS.map((each) => [each.name, each]));

/** One JSON-RPC call. */
export class JsonRpc implements Binding {
  readonly mediaType = "application/json";
  version: string = PROTOCOL_VERSION;
  #id = "null";
  #legacyOperation: Operation | undefined;

  constructor(
    private readonly versions: readonly string[],
    private readonly limits: Limits,
  ) {}

  get expectsEvents(): boolean {
    return this.#legacyOperation?.streaming ?? false;
  }

  decode(exchange: Exchange, body: unknown): Invocation {
    if (body === undefined) throw new errors.JSONParseError(table.notJson(table.EMPTY_BODY));
    if (!isObject(body)) throw new errors.InvalidRequestError(table.NOT_ONE_REQUEST);
    const { jsonrpc, id = null, method } = body;
    if (id !== null && typeof id !== "string" && typeof id !== "number") {
      throw new errors.InvalidRequestError(table.WRONG_ID);
    }
    if (typeof id === "string" && !SHORT_ID.test(id))
      throw new errors.InvalidRequestError(table.LONG_ID);
    this.#id = JSON.stringify(id);
    if (jsonrpc !== "2.0") throw new errors.InvalidRequestError(table.WRONG_JSONRPC);
    if (typeof method !== "string") throw new errors.InvalidRequestError(table.WRONG_METHOD);
    const operation = this.#choose(method, requestedVersion(exchange, this.versions));
    const params = body.params ?? {};
    // The pipeline refuses the others, and upgrading too many parts would take long.
    const upgrades =
      this.#legacyOperation && isObject(params) && !overlongList(params, this.limits);
    return { operation, params: upgrades ? compat.upgradeRequest(method, params)[1] : params };
  }

  encode(result: unknown): Text {
    const legacy = this.#legacyOperation;
    const json = legacy
      ? stringify(compat.downgradeResponse(legacy, toWire(result)))
      : toText(result);
    return concat(`{"jsonrpc":"2.0","id":${this.#id},"result":`, json, "}");
  }

  encodeError(error: errors.A2AError): [number, string] {
    const status = error.isTransport ? error.httpStatus : 200;
    const json = JSON.stringify(error.toJsonRpc());
    return [status, `{"jsonrpc":"2.0","id":${this.#id},"error":${json}}`];
  }

  #choose(method: string, version: string | undefined): Operation {
    const current = BY_NAME.get(method);
    if (current && version !== compat.LEGACY_VERSION) return current;
    if (current) throw new errors.MethodNotFoundError(table.needsVersion(method, PROTOCOL_VERSION));
    const operation = compat.legacyOperation(method);
    if (!operation) throw new errors.MethodNotFoundError(compat.replacementFor(method));
    const replaced = table.renamedMethod(PROTOCOL_VERSION, method, operation.name);
    if (version === PROTOCOL_VERSION) throw new errors.MethodNotFoundError(replaced);
    if (!this.versions.includes(compat.LEGACY_VERSION))
      throw new errors.VersionNotSupportedError(replaced);
    this.version = compat.LEGACY_VERSION;
    this.#legacyOperation = operation;
    return operation;
  }
}
