/** gRPC's standard services: health and reflection. */

import { grpc, protobuf, wellKnown, wire } from "../../core/grpc-libraries.js";
import { encode, FILES } from "../../core/protobuf.js";
import { sleep } from "../../core/timers.js";
import type { JsonObject } from "../../core/wire.js";
import * as table from "../../tables/grpc.js";
import type { Supervisor } from "../lifecycle.js";
import type { Exchange, Handler } from "./exchange.js";

const HEALTH = "grpc.health.v1.HealthCheck";
const REFLECTION = "grpc.reflection.v1.ServerReflection";

/** What answers each method, by its path. */
export function standardMethods(supervisor: Supervisor): Map<string, Handler> {
  return new Map([
    [table.HEALTH_CHECK, (exchange) => checkHealth(supervisor, exchange)],
    [table.HEALTH_WATCH, (exchange) => watchHealth(supervisor, exchange)],
    ...table.REFLECTION.map((path): [string, Handler] => [path, reflect]),
  ]);
}

async function checkHealth(supervisor: Supervisor, exchange: Exchange): Promise<void> {
  if (!(await isKnown(exchange))) return exchange.end(grpc.status.NOT_FOUND);
  await exchange.respond(encode(`${HEALTH}Response`, { status: await health(supervisor) }));
}

async function watchHealth(supervisor: Supervisor, exchange: Exchange): Promise<void> {
  const known = await isKnown(exchange);
  exchange.hold.release();
  for (let told = ""; !exchange.isOver; await sleep(table.WATCH_SECONDS)) {
    const status = known ? await health(supervisor) : "SERVICE_UNKNOWN";
    if (status !== told) await exchange.write(encode(`${HEALTH}Response`, { status }));
    told = status;
  }
}

async function reflect(exchange: Exchange): Promise<void> {
  for (;;) {
    const originalRequest = await exchange.read(`${REFLECTION}Request`);
    if (!originalRequest) return exchange.end();
    const answer = { originalRequest, ...reflection(originalRequest) };
    await exchange.write(encode(`${REFLECTION}Response`, answer));
  }
}

async function isKnown(exchange: Exchange): Promise<boolean> {
  const service = (await exchange.read(`${HEALTH}Request`))?.service;
  return !service || service === table.SERVICES[0];
}

async function health(supervisor: Supervisor): Promise<string> {
  return (await supervisor.healthy()) ? "SERVING" : "NOT_SERVING";
}

function reflection(request: JsonObject): JsonObject {
  const { listServices, fileByFilename, fileContainingSymbol } = request;
  if (listServices !== undefined) {
    return { listServicesResponse: { service: table.SERVICES.map((name) => ({ name })) } };
  }
  const found = FILES.filter(
    (file) =>
      file.name === fileByFilename || `${fileContainingSymbol}`.startsWith(`${file.package}.`),
  );
  if (found.length === 0) return { errorResponse: { errorCode: grpc.status.NOT_FOUND } };
  const imported = FILES.filter((file) => found[0]?.dependency.includes(file.name));
  const fileDescriptorProto = [...found, ...imported].map((file) =>
    wire.base64Encode(protobuf.toBinary(wellKnown.FileDescriptorProtoSchema, file)),
  );
  return { fileDescriptorResponse: { fileDescriptorProto } };
}
