/** The agents that the orchestrator knows, and the work that it has to call off. */

import { setTimeout } from "node:timers/promises";
import {
  type Client,
  Directory,
  type Match,
  type Task,
  TaskNotCancelableError,
} from "sample-name-a2a";
import { SetupError } from "sample-name-a2a/server";
import { type Link, leadsTo, linksOf } from "./links.js";

/** After this much silence a stream is opened again, which shows whether its agent is alive. */
const IDLE_MS = 60_000;
const CLOSE_MS = 5000;

export class Team {
  readonly #cancels = new Set<Promise<unknown>>();

  constructor(readonly directory: Directory) {}

  /** The agents of `AGENTS` and `REGISTRY_URL`, each with its own key and no other. */
  static fromEnvironment(environment: Record<string, string | undefined>): Team {
    const credentials: Record<string, string> = {};
    for (const pair of listed(environment.AGENT_KEYS)) {
      const [, url, key] = /^([^=]+)=(.+)$/.exec(pair) ?? [];
      if (!url || !key)
        throw new SetupError("AGENT_KEYS must look like https://a.example=secret,...");
      credentials[url] = key;
    }
    const { REGISTRY_URL: registry, REGISTRY_KEY: registryKey } = environment;
    if (registry && registryKey) credentials[registry] = registryKey;
    const options = { idleTimeoutMs: IDLE_MS };
    return new Team(new Directory(listed(environment.AGENTS), { registry, credentials, options }));
  }

  /** The agent that holds a linked task, unless it is down or gone. */
  async locate(link: Link): Promise<Match | undefined> {
    const found = await this.directory.find({ skill: link.skill });
    return found.find((match) => leadsTo(link, match));
  }

  /** Cancels another agent's task in the background. */
  cancel(client: Client, id: string): void {
    this.#track(id, client.cancelTask({ id }));
  }

  /** Cancels, in the background, the tasks that wait for the answer to a task's question. */
  cancelLinked(task: Task): void {
    for (const link of linksOf(task)) this.#track(link.task, this.#cancelLink(link));
  }

  /** Lets the last cancellations out. */
  async close(): Promise<void> {
    await Promise.race([Promise.all(this.#cancels), setTimeout(CLOSE_MS, null, { ref: false })]);
  }

  async #cancelLink(link: Link): Promise<void> {
    const match = await this.locate(link);
    if (!match) throw new Error("its agent is down");
    await match.client.cancelTask({ id: link.task });
  }

  #track(id: string, canceling: Promise<unknown>): void {
    const tracked = canceling
      .catch((error) => {
        if (error instanceof TaskNotCancelableError) return;
        console.warn("Cannot cancel task %j: %j", id, `${error}`);
      })
      .finally(() => this.#cancels.delete(tracked));
    this.#cancels.add(tracked);
  }
}

function listed(text = ""): string[] {
  return text.split(",").flatMap((item) => item.trim() || []);
}
