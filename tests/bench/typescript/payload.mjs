// Times the validation of the order in a file, by the generated parser and by a zod schema.
import { readFileSync } from "node:fs";
import { z } from "zod";
import { Order } from "../build/typescript/dist/agents/echo/types.js";
import { printTimes } from "./timing.mjs";

const line = z.object({ sku: z.string().regex(/^[A-Z]{3}-[0-9]{4}$/), quantity: z.int().min(1) });
const schema = z.object({
  customer: z.string().min(1),
  currency: z.enum(["CNY", "EUR", "USD"]),
  lines: z.array(line).min(1),
});

const order = JSON.parse(readFileSync(process.argv[2], "utf8"));
printTimes({ ours: () => Order.parse(order), zod: () => schema.parse(order) });
