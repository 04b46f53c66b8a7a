import { serve } from "bindings/node";
import { agent } from "./agent.mjs";

await serve(agent);
