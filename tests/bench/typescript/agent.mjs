// Our echo agent. With the argument `typed`, it serves the contract's skill.
import { serve } from "a2a-bindings/node";
import { Agent, Outcome } from "a2a-bindings/server";
import { EchoAgent } from "../build/typescript/dist/agents/echo/server.js";
import { tokens } from "./tokens.mjs";

async function echo(message, context) {
  const [script, ...words] = (message.parts[0].text ?? "").split(" ", 3);
  const [count, start] = words.map(Number);
  switch (script) {
    case "chunks":
      for (let index = 0; index < count; index++) await context.chunk(`${index} `);
      return undefined;
    case "whole":
      return Array.from({ length: count }, (_, index) => `${index} `);
    case "progress":
      for (let index = 0; index < count; index++) await context.progress(`Step ${index}`);
      return message.parts;
    case "tokens":
      for await (const token of tokens(count, start)) await context.chunk(token);
      return undefined;
    case "ask":
      return Outcome.ask("Which?");
    default:
      return message.parts;
  }
}

// Neither side logs a line for each call.
const logger = { ...console, info() {} };

await serve(
  process.argv[2] === "typed"
    ? new EchoAgent({ order: (order) => order }, { logger })
    : new Agent("echo", echo, { anonymousListing: true, logger }),
);
