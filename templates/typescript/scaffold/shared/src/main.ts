/** Serves the agent. */

import { Registration } from "sample-name-a2a";
import { serve } from "sample-name-a2a/node";
import { SetupError } from "sample-name-a2a/server";
import { createAgent } from "./handlers.js";
import { settings } from "./settings.js";

try {
  const presence = Registration.fromEnvironment(process.env);
  await serve(createAgent(settings(process.env)), { presence });
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  console.error(`cannot start: ${error.message}`);
  process.exitCode = 1;
}
