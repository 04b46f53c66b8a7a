/** Serves the agent. */

import { serve } from "sample-name-a2a/node";
import { createAgent } from "./handlers.js";
import { settings } from "./settings.js";

await serve(createAgent(settings(process.env)));
