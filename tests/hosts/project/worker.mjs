import { agent } from "./agent.mjs";

export default agent;
