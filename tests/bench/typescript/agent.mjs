// Our echo agent. With the argument `typed`, it serves the contract's skill.
import { serve } from "a2a-bindings/node";
import { Agent } from "a2a-bindings/server";
import { EchoAgent } from "../build/typescript/dist/agents/echo/server.js";

async function echo(message, context) {
  const text = message.parts[0].text ?? "";
  if (!text.startsWith("chunks ")) return message.parts;
  const count = Number(text.slice("chunks ".length));
  for (let index = 0; index < count; index++) await context.chunk(`${index} `);
}

const limits = Object.fromEntries(
  Object.entries(JSON.parse(process.env.LIMITS ?? "{}")).map(([name, value]) => [
    name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
    value,
  ]),
);

await serve(
  process.argv[2] === "typed"
    ? new EchoAgent({ order: (order) => order })
    : new Agent("echo", echo, { anonymousListing: true, limits }),
);
