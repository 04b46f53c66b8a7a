/** What the typed servers generated from a contract stand on. */

export { SkillAgent, type SkillAgentOptions, type SkillHandler } from "./agent.js";
export { Agent, type AuthoredAgentOptions, type SkillDefinition } from "./authored/agent.js";
export type { OwnSchema } from "./authored/parser.js";
export { SkillContext } from "./context.js";
export { DeferredSkill } from "./deferred.js";
export { handOver } from "./router.js";
