/** Serves the orchestrator. */

import { Registration } from "sample-name-a2a";
import { serve } from "sample-name-a2a/node";
import { createAgent } from "./handlers.js";
import { settings } from "./settings.js";
import { Team } from "./team.js";

const agent = createAgent(Team.fromEnvironment(process.env), settings(process.env));
await serve(agent, { presence: Registration.fromEnvironment(process.env) });
