// The TypeScript codec behind the line protocol of `conftest.py`.
import { readFileSync } from "node:fs";
import * as a2a from "a2a-bindings";

const parsers = { ...a2a };

function fold(events) {
  const fold = new a2a.TaskFold();
  for (const event of events) fold.apply(a2a.StreamResponse.parse(event));
  return fold.task ?? null;
}

function answer(name, text) {
  try {
    const input = JSON.parse(text);
    return { output: name === "fold" ? fold(input) : parsers[name].parse(input) };
  } catch (error) {
    const expected = [a2a.ParseError, a2a.A2AError].some((type) => error instanceof type);
    return { [expected ? "error" : "crash"]: error.message };
  }
}

for (const line of readFileSync(0, "utf8").trimEnd().split("\n")) {
  const space = line.indexOf(" ");
  console.log(JSON.stringify(answer(line.slice(0, space), line.slice(space + 1))));
}
