/** What the skills do. */

import { textOf } from "sample-name-a2a";
import type { Language } from "sample-name-a2a/sample-path";
import { SampleNameAgent, type SampleNameHandlers } from "sample-name-a2a/sample-path/server";
import type { Agent, AgentOptions, Handler } from "sample-name-a2a/server";

const GREETINGS: Record<Language, string> = { en: "Hello", zh: "你好" };

export const handlers: SampleNameHandlers = {
  async greet(request, context) {
    const language = request.language ?? context.answers.language;
    // The turn ends here. This method is called again when the answer comes.
    if (!language) return context.ask("language", "In which language?");
    await context.progress("Writing the greetings");
    for (const name of request.names) await context.chunk(`${GREETINGS[language]}, ${name}!`);
    return { greeted: request.names.length };
  },
};

const echo: Handler = (message) => textOf(message);

export function createAgent(options: AgentOptions): Agent {
  return new SampleNameAgent(handlers, { ...options, onMessage: echo });
}
