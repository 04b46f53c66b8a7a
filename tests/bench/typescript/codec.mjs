// Times each codec. Arguments: a type and a file. Prints CPU-seconds per operation as JSON.
import { readFileSync } from "node:fs";
import * as official from "@a2a-js/sdk";
import * as bindings from "a2a-bindings";

const [ROUNDS, ROUND_SECONDS] = [7, 0.03];

function cpuSeconds(operation, count) {
  const started = process.cpuUsage();
  for (let index = 0; index < count; index++) globalThis.kept = operation();
  const { user, system } = process.cpuUsage(started);
  return (user + system) / 1e6 / count;
}

/** Warms the operation up, and finds how many calls fill a round. */
function calibrate(operation) {
  let count = 1;
  while (cpuSeconds(operation, count) * count < 3 * ROUND_SECONDS) count *= 2;
  return Math.ceil(ROUND_SECONDS / cpuSeconds(operation, count));
}

const [name, path] = process.argv.slice(2);
const [Ours, Theirs] = [bindings, official].map((types) => types[name]);
const text = readFileSync(path, "utf8");
const [ours, theirs] = [Ours.parse(JSON.parse(text)), Theirs.fromJSON(JSON.parse(text))];
const operations = Object.entries({
  "ours decode": () => Ours.parse(JSON.parse(text)),
  "ours encode": () => JSON.stringify(ours),
  "@a2a-js/sdk decode": () => Theirs.fromJSON(JSON.parse(text)),
  "@a2a-js/sdk encode": () => JSON.stringify(Theirs.toJSON(theirs)),
  "JSON.parse decode": () => JSON.parse(text),
}).map(([key, run]) => ({ key, run, count: calibrate(run), times: [] }));
for (let round = 0; round < ROUNDS; round++) {
  for (const { run, count, times } of operations) times.push(cpuSeconds(run, count));
}
const median = (times) => times.sort((a, b) => a - b)[ROUNDS >> 1];
const medians = operations.map(({ key, times }) => [key, median(times)]);
console.log(JSON.stringify(Object.fromEntries(medians)));
