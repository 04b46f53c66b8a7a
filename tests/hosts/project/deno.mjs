import { agent } from "./agent.mjs";

Deno.serve({ hostname: process.env.HOST, port: Number(process.env.PORT) }, agent.fetch);
