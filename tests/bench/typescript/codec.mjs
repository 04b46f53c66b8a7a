// Times each codec. Arguments: a type and a file. Prints CPU-seconds per operation as JSON.
import { readFileSync } from "node:fs";
import * as official from "@a2a-js/sdk";
import * as bindings from "a2a-bindings";
import { printTimes } from "./timing.mjs";

const [name, path] = process.argv.slice(2);
const [Ours, Theirs] = [bindings, official].map((types) => types[name]);
const text = readFileSync(path, "utf8");
const [ours, theirs] = [Ours.parse(JSON.parse(text)), Theirs.fromJSON(JSON.parse(text))];
printTimes({
  "ours decode": () => Ours.parse(JSON.parse(text)),
  "ours encode": () => JSON.stringify(ours),
  "@a2a-js/sdk decode": () => Theirs.fromJSON(JSON.parse(text)),
  "@a2a-js/sdk encode": () => JSON.stringify(Theirs.toJSON(theirs)),
  "JSON.parse decode": () => JSON.parse(text),
});
