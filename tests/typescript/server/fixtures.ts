import type { AgentCard } from "a2a-bindings";
import type { Logger } from "a2a-bindings/server";

export const card: AgentCard = {
  name: "test",
  description: "",
  version: "1.0.0",
  supportedInterfaces: [],
  capabilities: { streaming: true },
  defaultInputModes: [],
  defaultOutputModes: [],
  skills: [],
};

export const quiet: Logger = { info() {}, warn() {}, error() {} };

export function rpc(method: string, id: string): RequestInit {
  return {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params: { id } }),
  };
}
