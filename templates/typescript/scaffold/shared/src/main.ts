/** Serves the agent. */

import { Registration } from "sample-name-a2a";
import { serve } from "sample-name-a2a/node";
import { createAgent } from "./handlers.js";
import { settings } from "./settings.js";

const presence = Registration.fromEnvironment(process.env);
await serve(createAgent(settings(process.env)), { presence });
