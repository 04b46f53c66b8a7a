// Posts to a webhook at the given URL, whose host a fake resolver places at the given address.

import { Guard } from "./node_modules/bindings/dist/engine/push/guard.js";
import { Sender } from "./node_modules/bindings/dist/engine/push/sender.js";

const [url, address] = process.argv.slice(2);
const sender = new Sender(new Guard([address], { resolve: async () => [address] }), 10);
console.log(await sender.post({ url }, { mediaType: "application/json", body: "{}" }));
sender.close();
