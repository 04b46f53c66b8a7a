/** Serves the agent that the argument names. */

import { once } from "node:events";
import { textOf } from "a2a-bindings";
import { serve } from "a2a-bindings/node";
import {
  apiKeyVerifier,
  DeferredSkill,
  type Handler,
  handOver,
  Outcome,
  Worker,
} from "a2a-bindings/server";
import { Operator } from "stubs/cai-wu-agent";
import { CaiWuAgent, type CaiWuAgentHandlers } from "stubs/cai-wu-agent/server";
import { FinanceAnalystAgent, type FinanceAnalystHandlers } from "stubs/finance-analyst/server";
import { SoloAgent, type SoloHandlers } from "stubs/solo/server";
import { skills, WorkshopAgent, type WorkshopHandlers } from "stubs/workshop/server";

const finance: FinanceAnalystHandlers = {
  ratios({ revenueMinor, costMinor }) {
    const profitMinor = revenueMinor - costMinor;
    return { profitMinor, margin: profitMinor / revenueMinor };
  },

  async quarterlyReport(request, context) {
    const currency = request.currency ?? context.answers.currency;
    if (!currency) return context.ask("currency", "Which currency?");
    let revenueMinor = 0;
    for (const quarter of request.quarters) {
      await context.chunk(`${request.company} ${quarter.period}`);
      revenueMinor += quarter.revenueMinor;
    }
    return { currency, revenueMinor };
  },
};

const awkward: CaiWuAgentHandlers = {
  type: (names) => ({ children: [...(names.class + names.self)].map(() => ({})) }),
  n2faVerifyV2: (shape) => ({ [shape.kind]: shape.kind === "circle" ? shape.radius : shape.side }),
  fanYi: (text) => [Operator.parse(text), ""],
};

const workshop: WorkshopHandlers = {
  async act(script, context) {
    await context.progress("acting");
    await context.chunk(1);
    if (script === "fail") return Outcome.fail("out of glue");
    if (script === "reject") return Outcome.reject("not today");
    if (script === "crash") throw new Error("secret-detail");
    if (script === "bad-output") return -1;
    if (script === "bad-chunk") await context.chunk(-1);
    if (script === "wait") await once(context.signal, "abort");
    if (script === "authorize" && textOf(context.message) !== "granted") {
      return Outcome.requireAuth("sign in");
    }
    return 7;
  },

  async order(item, context) {
    if (item === "later" && !context.state) {
      context.setState("deferred");
      return Outcome.defer();
    }
    const { size = 13, "gift wrap": wrap } = context.answers;
    await context.chunk(`${Object.keys(context.answers).length} answered`);
    if (size === 13) return context.ask("size", "Which size?");
    if (wrap === undefined) return context.ask("gift wrap", "Wrap it?");
    return `${item} ${size} ${wrap === null ? "plain" : "decided"}`;
  },

  notify() {},

  async stall(_, context) {
    await once(context.signal, "abort");
  },

  vault: (_, context) => context.caller?.subject ?? "",
  audit: (_, context) => context.caller?.subject ?? "",
};

const solo: SoloHandlers = {
  async count(filter, context) {
    for (const file of context.files) await context.attachFile(file);
    context.outputMetadata = context.inputMetadata;
    return filter;
  },
};

async function work([, verb, taskId = ""]: string[]): Promise<void> {
  const worker = await Worker.open("Workshop");
  try {
    const order = new DeferredSkill(skills.ORDER, await worker.take(taskId));
    await order.chunk(`packed ${await order.request()}`);
    for (const file of order.files) await order.attachFile(file);
    order.outputMetadata = { desk: (await order.inputMetadata()).desk };
    await (verb === "ask" ? order.ask("size", "Which size?") : order.finish("sent"));
  } finally {
    await worker.close();
  }
}

const chat: Handler = (message, context) => {
  if (textOf(message).startsWith("work ")) return work(textOf(message).split(" "));
  const [text = "", input] = textOf(message).split("=");
  if (input !== undefined) return handOver(context, text, input);
  return text === "ask" ? Outcome.ask("Yes?") : `plain: ${text}`;
};

function agent(name: string | undefined) {
  const verifiers = { apiKey: apiKeyVerifier({ ann: "key-a" }) };
  if (name === "finance") return new FinanceAnalystAgent(finance, { verifiers });
  if (name === "workshop") return new WorkshopAgent(workshop, { onMessage: chat, verifiers });
  if (name === "solo") return new SoloAgent(solo);
  return new CaiWuAgent(awkward);
}

await serve(agent(process.argv[2]));
