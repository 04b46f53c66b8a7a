/** Serving and calling with Node's own HTTP modules. */

export { nodeFetch } from "./client/http/node.js";
export { nodeHandler } from "./server/http/listener.js";
export * from "./server/serving.js";
export * from "./skills/server/authored/node.js";
