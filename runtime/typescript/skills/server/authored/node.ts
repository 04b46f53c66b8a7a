/** Keeps an agent's contract in a file. */

import { readFile, writeFile } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import { attempt } from "../../../core/parser.js";
import type { Agent } from "./agent.js";

/** Saves the contract as JSON. With `check`, throws if the file differs, and writes nothing. */
export async function writeContract(
  agent: Agent,
  path: string | URL,
  { check = false } = {},
): Promise<void> {
  const contract = agent.contract();
  if (!check) return writeFile(path, `${JSON.stringify(contract, null, 2)}\n`);
  // Decoding drops a byte order mark.
  const saved = new TextDecoder().decode(await readFile(path));
  const found = attempt(() => JSON.parse(saved));
  if (!isDeepStrictEqual(found, contract)) {
    throw new Error(`${path} is out of date. Write it again with writeContract.`);
  }
}
