// Signs and verifies cards with the official JavaScript SDK: one call a line.
import { createPrivateKey, createPublicKey } from "node:crypto";
import { createInterface } from "node:readline";
import { generateAgentCardSignature, verifyAgentCardSignature } from "@a2a-js/sdk";

// The SDK logs each signature that fails, which would mix with the answers.
console.debug = () => {};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, card, pem, header] = JSON.parse(line);
  const answer =
    name === "sign"
      ? generateAgentCardSignature(createPrivateKey(pem), header)(card)
      : verifyAgentCardSignature(async () => createPublicKey(pem))(card);
  const outcome = await answer.then(
    (value) => ({ value: value ?? null }),
    (error) => ({ error: error.message }),
  );
  console.log(JSON.stringify(outcome));
}
