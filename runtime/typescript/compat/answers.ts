/** Interprets the table of repairs. */

import { equal } from "../core/equal.js";
import { isObject, type Parser } from "../core/wire.js";
import { filledIn, IRREGULAR_FORMS, leftOut, UNKNOWN_ID, unwrapped } from "../tables/client.js";
import {
  Artifact,
  ListTasksResponse,
  Message,
  Part,
  StreamResponse,
  Task,
  TaskArtifactUpdateEvent,
  TaskState,
  TaskStatus,
  TaskStatusUpdateEvent,
} from "../types.js";
import { upgradeCard } from "./card.js";
import { MAPPING } from "./mapping.js";
import { type Fields, find, take } from "./places.js";
import { read } from "./read.js";
import type { Fix } from "./rules.js";

/** A value's position in its list, or else its parent. */
type Within = number | Fields;

const PARSERS: Record<string, Parser<unknown>> = {
  Artifact,
  ListTasksResponse,
  Message,
  Part,
  StreamResponse,
  Task,
  TaskArtifactUpdateEvent,
  TaskStatus,
  TaskStatusUpdateEvent,
};

/** Repairs the answers of one call, after the model has refused them. */
export class AnswerRepair {
  /** The `taskId` and the `contextId` that the call has met. */
  ids: Record<string, string | undefined> = {};
  /** What has been repaired. It quotes nothing of the answers. */
  readonly notes = new Set<string>();
  readonly #numbers = new Map<string, number>();

  /** An answer for the model to read again, or undefined for an event to skip. */
  repair({ name, streaming }: { name: string; streaming: boolean }, value: unknown): unknown {
    if (streaming && !isObject(value)) return undefined;
    // Only listing has no method in 0.3.
    const type = MAPPING.methods.find((it) => it.operation === name)?.response ?? `${name}Response`;
    const upgraded =
      type === "AgentCard" && isObject(value) ? upgradeCard(value) : read(type, value);
    if (!equal(upgraded, value)) this.notes.add(IRREGULAR_FORMS);
    const isReply = type === "StreamResponse" && !streaming;
    return this.#value(isReply ? "SendMessageResponse" : type, upgraded, {});
  }

  #value(type: string, value: unknown, within: Within): unknown {
    const rule = MAPPING.repairs[type];
    if (!rule || !isObject(value)) return value;
    const record: Fields = { ...value };
    for (const [name, fix] of rule.fixes) {
      const fixed = this.#field(fix, take(record, name), `${type}.${name}`, record, within);
      if (fixed !== undefined) record[name] = fixed;
    }
    for (;;) {
      const refused = refusedField(type, record);
      if (refused === undefined) return record;
      const present = rule.needs.filter((name) => !isNothing(record[name]));
      if (rule.needs.length && !present.length) {
        this.notes.add(leftOut(`an empty or unknown ${type}`));
        return undefined;
      }
      const blank = present.length > 1 && present.find((name) => record[name] === "");
      const name = blank || rule.expendable.find((it) => it === refused);
      if (!name || take(record, name) === undefined) return record;
      this.notes.add(leftOut(`${type}.${name}`));
    }
  }

  #field(rule: Fix, given: unknown, field: string, record: Fields, within: Within): unknown {
    const { fix, with: word = "" } = rule;
    if (fix === "type" || fix === "sift") {
      if (!Array.isArray(given)) return this.#value(word, given, record);
      const items = given.map((item, index) => this.#value(word, item, index));
      const kept = items.filter((item) => item != null);
      if (fix === "type") return kept;
      const sound = kept.filter((item) => refusedField(word, item) === undefined);
      if (sound.length < kept.length) this.notes.add(leftOut(`an item of ${field}`));
      return sound;
    }
    if (fix === "base64") {
      if (typeof given !== "string") return given;
      const digits = given.split(";base64,").at(-1)?.replace(/\s+/g, "");
      if (digits !== given) this.notes.add(unwrapped(field));
      return digits;
    }
    if (fix === "prose") {
      if (typeof given !== "string") return given;
      this.notes.add(filledIn(field));
      return { parts: [{ text: given }] };
    }
    if (fix === "flag") {
      const word = ["string", "number"].includes(typeof given) ? `${given}` : "";
      if (!/^(true|false|1|0)$/i.test(word)) return given;
      this.notes.add(filledIn(field));
      return /^[t1]/i.test(word);
    }
    if (fix === "reply" && isObject(given)) {
      if (typeof given.role !== "string") return given;
      return ["ROLE_USER", "ROLE_AGENT"].includes(given.role) ? given : { ...given, role: null };
    }
    if (fix === "reply" || fix === "status") {
      if (given === undefined || hasState(given)) return given;
      const isTask = isObject(given) && given.id != null;
      this.notes.add(isTask ? filledIn(field) : leftOut(field));
      return isTask ? { ...given, status: { state: TaskState.Unspecified } } : undefined;
    }
    const isNumericId = typeof given === "number" && (fix === "known" || fix === "numbered");
    if (!isNumericId && given !== "" && !isNothing(given)) return given;
    this.notes.add(filledIn(field));
    if (isNumericId) return `${given}`;
    if (fix === "known") return this.ids[word] ?? record.taskId ?? UNKNOWN_ID;
    if (fix !== "numbered") return fix === "blank" ? [{ text: "" }] : word;
    const last = this.#numbers.get(word) ?? -1;
    const number = typeof within === "number" ? within : Math.max(0, last + +!within.append);
    this.#numbers.set(word, number);
    return `${word}-${number}`;
  }
}

function hasState(event: unknown): boolean {
  return refusedField("TaskStatus", { state: find(event, "status.state") }) === undefined;
}

function isNothing(value: unknown): boolean {
  return value == null || (Array.isArray(value) && value.length === 0);
}

/** The field in which the model finds its first fault. It is empty for the value as a whole. */
function refusedField(type: string, value: unknown): string | undefined {
  const [fault] = PARSERS[type]?.["~standard"].validate(value).issues ?? [];
  return fault && `${fault.path[0] ?? ""}`;
}
