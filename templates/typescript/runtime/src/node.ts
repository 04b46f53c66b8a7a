/** Serving with Node's HTTP server. */

export * from "./server/node.js";
