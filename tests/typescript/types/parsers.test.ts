import assert from "node:assert/strict";
import { test } from "node:test";
import {
  AgentCard,
  ERRORS,
  errorFromJsonRpc,
  errorFromStatus,
  isInterrupted,
  isTerminal,
  Message,
  mayBecome,
  ParseError,
  SecurityRequirement,
  TaskState,
} from "a2a-bindings";

const message = { messageId: "m", role: "ROLE_USER", parts: [{ data: null }, { raw: "+/8=" }] };

test("a parsed value is plain data", () => {
  const parsed = Message.parse(message);
  assert.deepEqual(structuredClone(parsed), message);
  assert.notEqual(parsed, message);
});

test("an error has the path in three forms", () => {
  assert.throws(() => Message.parse({ ...message, parts: [{ raw: "*" }] }), {
    constructor: ParseError,
    message: "parts[0].raw: expected base64",
    path: "parts[0].raw",
    pointer: "/parts/0/raw",
  });
});

test("each parser is a Standard Schema", () => {
  assert.deepEqual(Message["~standard"].validate(message), { value: message });
  assert.deepEqual(AgentCard["~standard"].validate({}), {
    issues: [{ message: "is required", path: ["name"] }],
  });
});

test("a key named __proto__ stays a key", () => {
  const text = '{"schemes":{"__proto__":{"list":["read"]}}}';
  assert.equal(JSON.stringify(SecurityRequirement.parse(JSON.parse(text))), text);
});

test("states", () => {
  assert.ok(isTerminal(TaskState.Failed) && !mayBecome(TaskState.Failed, TaskState.Working));
  assert.ok(isInterrupted(TaskState.AuthRequired));
  assert.ok(mayBecome(TaskState.AuthRequired, TaskState.Working));
});

test("an error comes back as itself over both bindings", () => {
  for (const Kind of ERRORS) {
    const sent = new Kind("why");
    const received = [
      errorFromJsonRpc(sent.toJsonRpc()),
      errorFromStatus(sent.httpStatus, sent.toStatus()),
    ];
    assert.ok(received.every((error) => error instanceof Kind && error.message === "why"));
  }
});
