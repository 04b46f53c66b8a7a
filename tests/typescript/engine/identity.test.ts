import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { Keys } from "../../../generated/typescript/dist/engine/identity.js";

test("every character is digested as JSON writes it", async () => {
  const keys = new Keys("test");
  await keys.load();

  for (let code = 0; code <= 0xffff; code++) {
    const text = String.fromCharCode(code);
    const message = { messageId: "m", parts: [{ text }], role: "ROLE_USER" as const };
    const json = JSON.stringify(["owner", message]);
    const digest = createHash("sha256").update(json).digest("hex").slice(0, 32);
    assert.equal(keys.resend("owner", message, false), digest);
  }
});
