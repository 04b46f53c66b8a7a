import { after } from "next/server";
import { agent } from "../../../agent.mjs";

const handle = (request: Request) => agent.fetch(request, undefined, { waitUntil: after });

export { handle as DELETE, handle as GET, handle as OPTIONS, handle as POST };
