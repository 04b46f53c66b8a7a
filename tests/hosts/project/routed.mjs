import { agent } from "./agent.mjs";

export default { fetch: (request) => agent.fetch(request) };
