/** Serves the orchestrator. */

import { Registration } from "sample-name-a2a";
import { serve } from "sample-name-a2a/node";
import { SetupError } from "sample-name-a2a/server";
import { createAgent } from "./handlers.js";
import { settings } from "./settings.js";
import { Team } from "./team.js";

try {
  const agent = createAgent(Team.fromEnvironment(process.env), settings(process.env));
  await serve(agent, { presence: Registration.fromEnvironment(process.env) });
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(`cannot start: ${error.message}`);
  process.exitCode = 1;
}
