// Calls the agent at the given URL under OpenTelemetry's instrumentation of `fetch`.

import { trace } from "@opentelemetry/api";
import { UndiciInstrumentation } from "@opentelemetry/instrumentation-undici";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { Client, globalFetch } from "bindings";

new NodeTracerProvider().register();
new UndiciInstrumentation().enable();

await trace.getTracer("test").startActiveSpan("caller", async (span) => {
  const client = await Client.connect(process.argv[2], { fetch: globalFetch });
  await client.getTask({ id: "none" }).catch(() => {});
  console.log(span.spanContext().traceId);
});
