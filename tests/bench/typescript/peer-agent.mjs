// The echo agent on the official SDK.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { AgentCard, Part, TaskState } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { DatabaseTaskStore } from "@a2a-js/sdk/server/database";
import { jsonRpcHandler, restHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import Sqlite from "better-sqlite3";
import express from "express";
import { Kysely, PostgresDialect, SqliteDialect } from "kysely";
import pg from "pg";
import { tokens } from "./tokens.mjs";

const { DATABASE_URL, HOST, PORT } = process.env;
const now = (state) => ({ state, timestamp: new Date().toISOString() });

async function execute({ taskId, contextId, userMessage }, bus) {
  const send = (artifactId, parts, append) => {
    const artifact = { artifactId, name: "", description: "", parts, extensions: [] };
    bus.publish(
      AgentEvent.artifactUpdate({ taskId, contextId, artifact, append, lastChunk: false }),
    );
  };
  const status = now(TaskState.TASK_STATE_WORKING);
  bus.publish(
    AgentEvent.task({ id: taskId, contextId, status, artifacts: [], history: [userMessage] }),
  );
  const { $case, value } = userMessage.parts[0].content;
  if ($case === "text" && value.startsWith("chunks ")) {
    const count = Number(value.slice("chunks ".length));
    for (let index = 0; index < count; index++) {
      send("chunks", [Part.fromJSON({ text: `${index} ` })], index > 0);
    }
  } else if ($case === "text" && value.startsWith("tokens ")) {
    let append = false;
    for await (const text of tokens(...value.split(" ").slice(1).map(Number))) {
      send("tokens", [Part.fromJSON({ text })], append);
      append = true;
    }
  } else {
    send(randomUUID(), userMessage.parts, false);
  }
  bus.publish(
    AgentEvent.statusUpdate({ taskId, contextId, status: now(TaskState.TASK_STATE_COMPLETED) }),
  );
  bus.finished();
}

function openStore(url) {
  if (url === "memory:") return new InMemoryTaskStore();
  execFileSync(`${import.meta.dirname}/../node_modules/.bin/a2a-db`, ["upgrade"]);
  if (url.startsWith("postgres:")) {
    const pool = new pg.Pool({ connectionString: url, max: 32 });
    return new DatabaseTaskStore(new Kysely({ dialect: new PostgresDialect({ pool }) }));
  }
  const database = new Sqlite(url.slice("sqlite:".length));
  database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
  return new DatabaseTaskStore(new Kysely({ dialect: new SqliteDialect({ database }) }));
}

const url = `http://${HOST}:${PORT}`;
const card = AgentCard.fromJSON({
  name: "echo",
  capabilities: { streaming: true },
  defaultInputModes: ["*/*"],
  supportedInterfaces: [
    { url, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
    { url, protocolBinding: "HTTP+JSON", protocolVersion: "1.0" },
    { url, protocolBinding: "JSONRPC", protocolVersion: "0.3" },
  ],
});
const options = {
  requestHandler: new DefaultRequestHandler(card, openStore(DATABASE_URL), { execute }),
  userBuilder: UserBuilder.noAuthentication,
};
const [jsonRpc, rest] = [
  jsonRpcHandler({ ...options, legacyCompat: { enabled: true } }),
  restHandler(options),
];
express()
  .disable("etag")
  .disable("x-powered-by")
  .use((request, ...others) => (request.url === "/" ? jsonRpc : rest)(request, ...others))
  .listen(Number(PORT), HOST);
