// Answers the questions of the tests in this folder with the TypeScript runtime: one JSON array a line.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import * as a2a from "a2a-bindings";

function operationNamed(name: unknown) {
  const operation = a2a.OPERATIONS.find((it) => it.name === name);
  assert.ok(operation);
  return operation;
}

async function answer([name, first, second, third]: unknown[]): Promise<unknown> {
  switch (name) {
    case "read_card":
      return a2a.readCard(first);
    case "publish_card":
      return a2a.publishCard(a2a.AgentCard.parse(first));
    case "downgrade_request":
      return a2a.downgradeRequest(operationNamed(first), second);
    case "downgrade_response":
      return a2a.downgradeResponse(operationNamed(first), second);
    case "upgrade_request": {
      const [operation, params] = a2a.upgradeRequest(String(first), second);
      return [operation.name, operation.request.parse(params)];
    }
    case "upgrade_response": {
      const operation = operationNamed(first);
      return operation.response.parse(a2a.upgradeResponse(operation, second));
    }
    case "sign_card": {
      const key = await a2a.SigningKey.fromPem(String(second), String(third));
      return a2a.signCard(a2a.AgentCard.parse(first), key);
    }
    case "verify_card": {
      const { TrustStore } = a2a;
      const trust =
        typeof second === "string" ? TrustStore.fromPem(second) : TrustStore.fromJwks(second);
      return a2a.verifyCard(first, await trust);
    }
  }
  throw new Error("no such function");
}

const REFUSALS = [a2a.A2AError, a2a.CardError, a2a.ParseError, a2a.SignatureError];

function refusal(error: Error) {
  // Any other error is a fault of ours, and ends the process.
  const isBadKey = error instanceof TypeError && error.message.startsWith("expected");
  if (isBadKey || REFUSALS.some((kind) => error instanceof kind)) return { error: error.message };
  throw error;
}

for await (const line of createInterface({ input: process.stdin })) {
  const question = JSON.parse(line);
  const outcome = await answer(question).then((value) => ({ value }), refusal);
  assert.deepEqual(question, JSON.parse(line), "the input was changed");
  console.log(JSON.stringify(outcome));
}
