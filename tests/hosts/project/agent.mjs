// The agent that every host serves, made at module scope. AGENT chooses its kind.

import { textOf } from "bindings";
import { GreeterAgent } from "bindings/greeter/server";
import { Agent, defaultCard, jwtVerifier, Outcome } from "bindings/server";
import { GreeterClient } from "greeter-a2a";

const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
const stopped = new Set();

async function script(message, context) {
  const [verb, first, second] = textOf(message).split(" ");
  switch (verb) {
    case "chunks":
      for (let index = 0; index < Number(first); index++) {
        await sleep(Number(second));
        await context.chunk(`${index} `);
      }
      return;
    case "wait":
      await context.progress("waiting");
      await new Promise((resolve) => context.signal.addEventListener("abort", resolve));
      stopped.add(context.taskId);
      return;
    case "stopped":
      return `${stopped.has(first)}`;
    case "ask":
      return Outcome.ask("What?");
    case "call": {
      const greeter = await GreeterClient.connect(first);
      const call = greeter.greet({ names: ["Ann", "Bo"] }, { answers: { language: "en" } });
      for await (const chunk of call) await context.chunk(`${chunk} `);
      await context.chunk(`${(await call).greeted}`);
      return;
    }
    default:
      return textOf(message);
  }
}

async function greet({ names }, context) {
  const { language } = context.answers;
  if (!language) return context.ask("language", "In which language?");
  for (const name of names)
    await context.chunk(`${language === "en" ? "Hello" : "你好"}, ${name}!`);
  return { greeted: names.length };
}

const options = {
  basePath: process.env.BASE_PATH,
  questionTimeoutSeconds: 3,
  limits: { replicaLeaseSeconds: 4 },
};

/** The plain agent takes only the tokens of JWT_ISSUER. */
function plainAgent() {
  const card = {
    ...defaultCard("plain"),
    securitySchemes: { token: { httpAuthSecurityScheme: { scheme: "bearer" } } },
    securityRequirements: [{ schemes: { token: { list: [] } } }],
  };
  const token = jwtVerifier({ issuer: process.env.JWT_ISSUER, audience: "plain" });
  return new Agent(card, script, { ...options, verifiers: { token } });
}

export const agent =
  process.env.AGENT === "plain"
    ? plainAgent()
    : new GreeterAgent({ greet }, { ...options, onMessage: script });
