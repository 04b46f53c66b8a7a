import { agent } from "./agent.mjs";

export class Tasks {
  fetch = agent.fetch;
}

export default { fetch: (request, env) => env.TASKS.getByName("agent").fetch(request) };
