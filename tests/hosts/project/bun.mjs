import { agent } from "./agent.mjs";

Bun.serve({ fetch: agent.fetch, idleTimeout: 0, hostname: process.env.HOST });
