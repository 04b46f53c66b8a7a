/** An agent from its author's own types. With an argument, it writes or checks its contract. */

import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { serve, writeContract } from "a2a-bindings/node";
import { Agent, apiKeyVerifier, DeferredSkill, Outcome } from "a2a-bindings/server";
import { type } from "arktype";
import * as v from "valibot";
import { z } from "zod";

const Person = z
  .object({
    kind: z.literal("person"),
    name: z
      .string()
      .refine(async (name) => name !== "root", "is reserved")
      .overwrite((name) => name.charAt(0).toUpperCase() + name.slice(1)),
  })
  .meta({ id: "Person" });
const Team = z.object({
  kind: z.literal("team"),
  get members() {
    return z.array(z.union([Person, Team])).default([]);
  },
});
const owner = z.discriminatedUnion("kind", [Person, Team]);
const Ticket = z
  .object({
    owner,
    dueOn: z.iso.date().transform((day) => new Date(day)),
    size: z.int().min(1),
    discriminator: z.number().positive().default(1),
  })
  .meta({ title: "Ticket" });
const year = z
  .number()
  .transform((number) => `in ${number}`)
  .pipe(z.string());
const Trace = toStandardJsonSchema(
  v.object({ hops: v.optional(v.pipe(v.number(), v.integer()), 0) }),
);

const agent = new Agent("Help Desk", {
  version: "2.1.0",
  description: "Keeps tickets.",
  contract: {
    id: "desk",
    securitySchemes: { key: { apiKeySecurityScheme: { location: "header", name: "X-API-Key" } } },
  },
  verifiers: { key: apiKeyVerifier({ ann: "key-a" }) },
}).skill(
  "create",
  { description: "Opens a ticket.", input: Ticket, output: z.object({ owner, year }) },
  (ticket) => ({ owner: ticket.owner, year: ticket.dueOn.getUTCFullYear() }),
);

agent.skill(
  "closeHTTPTicket",
  {
    input: type("number.integer"),
    output: type("string"),
    stream: z.string().refine(async () => true),
    asks: { sure: toStandardJsonSchema(v.boolean()) },
    inputMetadata: Trace,
    outputMetadata: Trace,
    inputFiles: ["image/*"],
    timeoutSeconds: 60,
    examples: [7],
  },
  async (number, context) => {
    if (context.answers.sure === undefined) return context.ask("sure", "Sure?");
    await context.chunk("closing");
    context.outputMetadata = { hops: context.inputMetadata.hops + 1 };
    return `${number} ${context.answers.sure ? "closed" : "kept"}`;
  },
);

const Sum = type({ a: "number.integer", json: "number.integer = 2" });
agent.skill("add", { input: Sum, output: type("number") }, ({ a, json }) => a + json);
agent.skill(
  "purge",
  { extendedOnly: true, securityRequirements: [{ schemes: { key: {} } }] },
  () => {},
);

agent.skill(
  "remind",
  {
    input: z.object({ at: z.coerce.date() }),
    stream: z.date(),
    output: toStandardJsonSchema(
      v.object({
        at: v.pipe(
          v.date(),
          v.check((when) => when.getTime() > 0),
        ),
        note: v.pipe(v.string(), v.trim()),
      }),
    ),
  },
  ({ at }) => ({ at, note: " Set " }),
);

const Code = z.string().refine((text) => text.startsWith("T-"), "is no ticket's code");
const { skills } = agent.skill(
  "export",
  { input: Code, output: z.object({ year }), examples: ["T-1"] },
  () => Outcome.defer(),
);
agent.skill("work", { input: Code, output: z.boolean() }, async (code) =>
  new DeferredSkill(skills.export, await agent.take(code.slice(2))).finish({ year: 2027 }),
);

const [, , action, path] = process.argv;
if (path) await writeContract(agent, path, { check: action === "check" });
else await serve(agent);
