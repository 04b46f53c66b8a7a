/** What a call may keep in memory, whichever binding carries it. */

import type { Budget, Hold } from "../core/budget.js";
import type { CallContext } from "../core/call.js";
import { wideLength } from "../core/rope.js";
import { isObject } from "../core/wire.js";
import { type A2AError, invalidParams, PayloadTooLargeError, UnavailableError } from "../errors.js";
import type { Limits } from "../limits.js";
import * as table from "../tables/server.js";
import { refusal } from "./lifecycle.js";

const LISTS = table.BOUNDED_LISTS.map((path) => {
  const [parent = "", jsonName = ""] = path.split(".");
  return { path, parent, jsonName, protoName: jsonName.replace(/[A-Z]/g, "_$&").toLowerCase() };
});

/** A share for what an open call or its turn keeps beside the body, or the call's refusal. */
export function reserveCall(call: CallContext): Hold {
  const hold = call.budget.hold();
  if (!hold.occupy(call.weight ?? table.CALL_BYTES)) throw noRoom();
  return hold;
}

/** Refuses a request of `size` bytes before it is read. */
export function checkAnnounced(hold: Hold, size: number, { maxBodyBytes }: Limits): void {
  if (size > maxBodyBytes) throw new PayloadTooLargeError(table.bodyTooLarge(maxBodyBytes));
  if (!hold.fits(size)) throw noRoom();
}

/** Puts what has arrived of a request on the budget, or refuses the request. */
export function reserveRequest(hold: Hold, size: number, values: number, limits: Limits): void {
  const { maxValues } = limits;
  if (values > maxValues) throw new PayloadTooLargeError(table.tooManyValues(maxValues));
  checkAnnounced(hold, size, limits);
  if (!hold.resize(size + values * table.VALUE_BYTES)) throw noRoom();
}

/** Adds the second byte that each character takes in a request's strings beyond Latin-1. */
export function reserveWideText(hold: Hold, request: unknown, limits: Limits): void {
  if (hold.size <= table.TINY_BYTES) return;
  const length = wideLength(request);
  const room = Math.max(limits.maxBodyBytes, limits.maxBufferedBytes);
  const most = Math.floor((room * table.WIDE_TEXT_PERCENT) / 100);
  if (length > most) throw new PayloadTooLargeError(table.tooMuchWideText(most));
  if (!hold.resize(hold.size + length)) throw noRoom();
}

/** Puts an answer on the budget, in the place of its request. */
export function reserveAnswer(hold: Hold, size: number, repeatable: boolean): void {
  const share = Math.floor(size / table.ANSWER_DIVISOR);
  // One write's worth is never refused. It counts, and so keeps new calls out.
  if (hold.resize(share) || hold.resize(share, size <= table.PIECE_BYTES)) return;
  // Retry-After promises that the call has had no effect.
  const message = table.NO_ROOM_FOR_ANSWER;
  throw repeatable ? refusal(message) : new UnavailableError(message);
}

/** Runs `load` with a share for reading `size` stored bytes, taken before they are in memory. */
export async function withLoadReserved<T>(
  budget: Budget,
  size: number,
  load: () => Promise<T>,
): Promise<T> {
  const hold = budget.hold();
  reserveAnswer(hold, size * table.ANSWER_DIVISOR, true);
  return load().finally(() => hold.release());
}

/** The refusal of a request that does not fit the budget now. */
export function noRoom(): UnavailableError {
  return refusal(table.NO_ROOM_FOR_REQUEST);
}

/** The refusal of parameters with too many parts, found without reading any of them. */
export function overlongList(
  params: Record<string, unknown>,
  { maxParts }: Limits,
): A2AError | undefined {
  for (const { path, parent, jsonName, protoName } of LISTS) {
    const fields = params[parent];
    const entries = isObject(fields) && (fields[jsonName] ?? fields[protoName]);
    if (Array.isArray(entries) && entries.length > maxParts) {
      return invalidParams([{ field: path, description: table.tooManyEntries(maxParts) }]);
    }
  }
  return undefined;
}
