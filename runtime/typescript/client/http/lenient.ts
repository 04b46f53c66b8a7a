/** What only older or irregular agents need. It is loaded when the first of them is met. */

import { AnswerRepair } from "../../compat/answers.js";
import { downgradeRequest, downgradeRoute, upgradeResponse } from "../../compat/calls.js";
import { MAPPING } from "../../compat/mapping.js";
import { repaired } from "../../tables/client.js";
import type { Message } from "../../types.js";
import type { ClientCall } from "../transport.js";
import { origin } from "../urls.js";
import type { Ids } from "./answers.js";
import { type Binding, envelope, route } from "./binding.js";

export { readCard } from "../../compat/card.js";

const { version, extensionsHeader } = MAPPING;
const LEGACY = { version, extensionsHeader, mediaType: "application/json" };

export const LEGACY_JSON_RPC: Binding = {
  ...LEGACY,
  encode: (url, operation, request) => envelope(url, ...downgradeRequest(operation, request)),
  upgrade: upgradeResponse,
};

export const LEGACY_HTTP_JSON: Binding = {
  ...LEGACY,
  encode(url, operation, request) {
    const [path, body] = downgradeRoute(operation, request);
    return route(url, operation, path, { ...(request as object), tenant: undefined }, body);
  },
  upgrade: (operation, result) => upgradeResponse(operation, result, true),
};

/** Gives what repairs the answers of one call, and logs the kinds of repair not yet `logged`. */
export function repairer(call: ClientCall, logged: Set<string>, logger: Pick<Console, "warn">) {
  const [{ operation }, repair] = [call, new AnswerRepair()];
  const { id, message } = call.request as { id?: string; message?: Message };
  return (result: unknown, ids: Ids = { taskId: message?.taskId ?? id }): unknown => {
    repair.ids = ids;
    const answer = repair.repair(operation, result);
    const news = [...repair.notes].filter((note) => !logged.has(note)).sort();
    for (const note of news) logged.add(note);
    const agent = origin(call.interface.url);
    if (news.length) logger.warn(repaired(operation.name, agent, news.join(", ")));
    return answer;
  };
}
