/** Ids, owners and resend keys. Replicas in every language must derive the same ones. */

import { quote, stringify, writesOf } from "../core/rope.js";
import { type A2AError, invalidParams } from "../errors.js";
import type { CallContext } from "../server/index.js";
import * as table from "../tables/engine.js";
import type { Message } from "../types.js";

const STORABLE = new RegExp(`^[^\\0\\p{Cs}]{0,${table.MAX_ID_LENGTH}}$`, "u");
const UUID = /^(?!0{8}(-0{4}){3}-0{12})[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const PIECE_LENGTH = 65_536;
const BITS = /* @__PURE__ */ new DataView(new ArrayBuffer(8));
const MAX_CACHED_OWNERS = 1024;

let lastTime = 0;

/** Microseconds since 1970. The clock counts milliseconds, so calls within one count upwards. */
export function now(): number {
  const time = Date.now() * 1000;
  lastTime = lastTime >= time && lastTime < time + 999 ? lastTime + 1 : time;
  return lastTime;
}

/** When a time limit that starts now ends. 0 is no limit. */
export function deadlineAfter(seconds: number): number | null {
  const deadline = Math.round((Date.now() + seconds * 1000) * 1000);
  return seconds ? Math.min(deadline, Number.MAX_SAFE_INTEGER) : null;
}

/** An id that nobody can guess. */
export function newId(): string {
  return crypto.randomUUID();
}

/** The error for one bad field of a request. */
export function invalid(field: string, description: string): A2AError {
  return invalidParams([{ field, description }]);
}

/** Whether every store can hold and index an id that a caller chose. */
export function isStorable(id: string): boolean {
  return STORABLE.test(id);
}

/** Refuses an id that some store could not hold. */
export function requireStorable(field: string, id: string | undefined): void {
  if (id && !isStorable(id)) throw invalid(field, table.unstorableId(table.MAX_ID_LENGTH));
}

/** Whether no stranger would choose an id. Anonymous callers share an owner, so it matters. */
export function isUnique(id: string): boolean {
  return UUID.test(id);
}

/** Derives the keys that one agent's tasks are stored under. */
export class Keys {
  readonly #owners = new Map<string, string>();
  #crypto: typeof import("node:crypto") | undefined;

  constructor(private readonly agent: string) {}

  /** Loads the hash function. The Web's own is asynchronous, and ten times as slow for this. */
  async load(): Promise<void> {
    this.#crypto = await import("node:crypto");
  }

  /** Stands for one caller, or for all anonymous ones, of one tenant of this agent. */
  owner({ tenant = "", caller }: Partial<CallContext>): string {
    const name = tenant || caller ? JSON.stringify([tenant, caller?.id]) : "";
    let owner = this.#owners.get(name);
    if (!owner) {
      requireStorable("tenant", tenant);
      if (this.#owners.size >= MAX_CACHED_OWNERS) this.#owners.clear();
      owner = this.#digest([this.agent, tenant, caller?.id ?? null]);
      this.#owners.set(name, owner);
    }
    return owner;
  }

  /** A context id that no other owner has. Anonymous callers with no tenant keep their own. */
  scope(owner: string, contextId: string, isShared: boolean): string {
    // Unless it looks scoped, or they could pose as another owner.
    if (isShared && !contextId.toLowerCase().startsWith(table.SCOPED_PREFIX)) return contextId;
    return table.SCOPED_PREFIX + this.#digest([owner, contextId]);
  }

  /** What a message has in common with its resends, or null if they cannot be known. */
  resend(owner: string, message: Message, anonymous: boolean): string | null {
    return anonymous && !isUnique(message.messageId) ? null : this.#digest([owner, message]);
  }

  #digest(value: unknown): string {
    if (!this.#crypto) throw new Error("The engine has not started.");
    const { createHash, hash } = this.#crypto;
    // A large value is hashed in pieces, so that its text is never held whole.
    let running: ReturnType<typeof createHash> | undefined;
    let text = "";
    writeCanonical(value, (piece) => {
      text += piece;
      if (text.length < PIECE_LENGTH) return;
      running = (running ?? createHash("sha256")).update(text);
      text = "";
    });
    // The one-shot function is faster, and came with Node 20.12.
    if (hash && !running) return hash("sha256", text).slice(0, 32);
    return (running ?? createHash("sha256")).update(text).digest("hex").slice(0, 32);
  }
}

/**
 * JSON with sorted keys, whole numbers in full, and other numbers as their 64 bits in hex.
 * RFC 8785 would do, but in the other languages it cannot tell integers above 2^53 apart.
 */
function writeCanonical(value: unknown, write: (piece: string) => void): void {
  if (typeof value === "number") write(canonicalNumber(value));
  else if (typeof value === "string" && value.length > PIECE_LENGTH) {
    for (const piece of writesOf(stringify(value))) write(piece);
  } else if (typeof value === "string") write(quote(value));
  else if (typeof value !== "object" || value === null) write(JSON.stringify(value) ?? "");
  else if (Array.isArray(value)) {
    write("[");
    value.forEach((item, index) => {
      if (index > 0) write(",");
      writeCanonical(item, write);
    });
    write("]");
  } else {
    let before = "{";
    for (const key of Object.keys(value).sort(byCodePoint)) {
      const member = (value as Record<string, unknown>)[key];
      if (member === undefined) continue;
      write(`${before}${quote(key)}:`);
      writeCanonical(member, write);
      before = ",";
    }
    write(before === "{" ? "{}" : "}");
  }
}

function canonicalNumber(value: number): string {
  if (Number.isInteger(value)) return `${Number.isSafeInteger(value) ? value : BigInt(value)}`;
  BITS.setFloat64(0, value);
  return `x${BITS.getBigUint64(0).toString(16).padStart(16, "0")}`;
}

function byCodePoint(a: string, b: string): number {
  let index = 0;
  while (index < a.length && a.charCodeAt(index) === b.charCodeAt(index)) index++;
  return (a.codePointAt(index) ?? -1) - (b.codePointAt(index) ?? -1);
}
