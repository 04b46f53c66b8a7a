/** Reading tasks on behalf of a caller. */

import { concat, join, type Text } from "../core/rope.js";
import { TaskNotFoundError, UnavailableError } from "../errors.js";
import type { Limits } from "../limits.js";
import { Encoded } from "../server/encoded.js";
import type { CallContext } from "../server/index.js";
import { withLoadReserved } from "../server/memory.js";
import * as table from "../tables/engine.js";
import {
  type ListTasksRequest,
  type ListTasksResponse,
  type StreamResponse,
  TaskState,
} from "../types.js";
import type { Feed } from "./feed.js";
import { invalid, isStorable, type Keys, requireStorable } from "./identity.js";
import { endsTurn, eventIds, eventJson, taskJson } from "./log.js";
import type { Cursor, Entry, Head, Store } from "./store/base.js";

const CURSOR = /^([0-9]{1,18}) ([0-9a-f-]{36})$/;
export const FIRST_PAGE: Cursor = { updatedAt: Number.MAX_SAFE_INTEGER, id: "" };

/** A task belongs to its agent, tenant and caller. To anyone else it does not exist. */
export class Tasks {
  constructor(
    readonly keys: Keys,
    private readonly store: Store,
    private readonly feed: Feed,
    private readonly limits: Limits,
  ) {}

  /** The head of one of the caller's tasks. */
  async find(taskId: string, call: CallContext): Promise<Head> {
    const head = isStorable(taskId) ? await this.store.head(taskId) : undefined;
    if (head?.owner !== this.keys.owner(call))
      throw this.store.notFound?.() ?? new TaskNotFoundError();
    return head;
  }

  /** The whole log behind a head. */
  async readLog(head: Head): Promise<Entry[]> {
    const entries = await this.store.read(head.id, 0, head.version);
    if (entries.length === 0) throw new TaskNotFoundError();
    return entries;
  }

  /** The JSON of the task as of a head. */
  async load(head: Head, historyLength?: number): Promise<Text> {
    return taskJson(head, await this.readLog(head), historyLength);
  }

  /** Waits until a task has finished, or waits for its caller. */
  async settled(running: Head): Promise<Head> {
    const follower = this.feed.follow(running.id, running.version);
    let head: Head | undefined = running;
    try {
      while (head?.state === TaskState.Working) {
        if ((await follower.next()).some(endsTurn)) head = await this.store.head(running.id);
      }
    } finally {
      this.feed.unfollow(follower);
    }
    if (!head) throw new TaskNotFoundError();
    return head;
  }

  /** A first event, and then every one after `head`, if that is given, up to the end of a turn. */
  async *events(first: Text, head: Head | undefined, { signal, budget }: CallContext) {
    yield new Encoded<StreamResponse>(first);
    if (!head) return;
    const stallMs = this.limits.stallSeconds * 1000;
    const ids = eventIds(head);
    let position = head.version;
    const follower = this.feed.follow(head.id, position, budget);
    signal.addEventListener("abort", () => follower.close());
    try {
      while (!signal.aborted) {
        for (const entry of await follower.next()) {
          position += entry.size;
          const event = eventJson(ids, entry);
          if (!event) continue;
          follower.handOver(entry);
          const offered = performance.now();
          yield new Encoded<StreamResponse>(event);
          if (endsTurn(entry)) return;
          if (performance.now() - offered > stallMs) await this.#cutOffIfBehind(head.id, position);
        }
      }
    } finally {
      this.feed.unfollow(follower);
    }
  }

  /** A page of the caller's tasks. */
  async page(request: ListTasksRequest, call: CallContext): Promise<Encoded<ListTasksResponse>> {
    const { defaultPageSize, maxPageSize } = this.limits;
    const { contextId, status, pageToken } = request;
    const pageSize = request.pageSize ?? Math.min(defaultPageSize, maxPageSize);
    checkHistoryLength("historyLength", request.historyLength);
    requireStorable("contextId", contextId);
    if (pageSize < 1 || pageSize > maxPageSize) {
      throw invalid("pageSize", table.pageSizeRange(maxPageSize));
    }
    const { heads, total } = await this.store.page({
      owner: this.keys.owner(call),
      contextId: contextId || undefined,
      state: status,
      since: earliestUpdate(request.statusTimestampAfter),
      before: pageToken ? readToken(pageToken) : FIRST_PAGE,
      limit: pageSize + 1,
    });
    const tasks: Text[] = [];
    const wanted = heads.slice(0, pageSize);
    while (
      tasks.length < wanted.length &&
      tasks.reduce((size, json) => size + json.length, 0) < table.PAGE_BYTES
    ) {
      // A task's version bounds its size, so this loads about a page at most.
      let room = table.PAGE_BYTES;
      const batch = wanted.slice(tasks.length).filter(({ version }, index) => {
        room -= version;
        return room >= 0 || index === 0;
      });
      const readsLog = request.includeArtifacts || request.historyLength !== 0;
      const size = readsLog ? batch.reduce((sum, { version }) => sum + version, 0) : 0;
      const load = () => Promise.all(batch.map((head) => this.#listed(head, request)));
      tasks.push(...(await withLoadReserved(call.budget, size, load)));
    }
    const last = heads.length > tasks.length && heads[tasks.length - 1];
    const paging = { nextPageToken: last ? writeToken(last) : "", pageSize, totalSize: total };
    const rest = JSON.stringify(paging).slice(1);
    return new Encoded(concat('{"tasks":[', join(tasks, ","), "],", rest));
  }

  async #listed(head: Head, { includeArtifacts, historyLength }: ListTasksRequest): Promise<Text> {
    let entries: Entry[] = [];
    if (includeArtifacts) entries = await this.store.read(head.id, 0, head.version);
    else if (historyLength !== 0)
      entries = await this.store.read(head.id, 0, head.version, "message");
    return taskJson(head, entries, historyLength);
  }

  async #cutOffIfBehind(taskId: string, position: number): Promise<void> {
    const head = await this.store.head(taskId);
    if (head && head.version - position > this.limits.maxSubscriberBacklogBytes) {
      throw new UnavailableError(table.STREAM_STALLED);
    }
  }
}

/** Refuses a negative history length. */
export function checkHistoryLength(field: string, length: number | undefined): void {
  if (length !== undefined && length < 0) throw invalid(field, table.NEGATIVE);
}

/** Rounds up, since a status's timestamp shows only the milliseconds of its time. */
function earliestUpdate(after: string | undefined): number {
  if (!after) return 0;
  const milliseconds = Date.parse(after) + Number(/\.\d{3}0*[1-9]/.test(after));
  return Math.min(Math.max(0, milliseconds * 1000), Number.MAX_SAFE_INTEGER);
}

// Base64 of digits, hex digits, hyphens and a space never needs the two characters unsafe in URLs.
function writeToken({ updatedAt, id }: Cursor): string {
  return btoa(`${updatedAt} ${id}`).replaceAll("=", "");
}

function readToken(token: string): Cursor {
  const isBase64 = /^[A-Za-z0-9]{1,80}$/.test(token) && token.length % 4 !== 1;
  const [, updatedAt, id] = (isBase64 && CURSOR.exec(atob(token))) || [];
  if (!id) throw invalid("pageToken", table.UNKNOWN_TOKEN);
  return { updatedAt: Number(updatedAt), id };
}
