/** A PostgreSQL URL's TLS settings, with the meanings that libpq gives them. */

import { readFileSync } from "node:fs";
import type { ConnectionOptions } from "node:tls";
import type pg from "pg";
import { UNBOUND_CHANNEL } from "../../tables/store.js";
import type { Location } from "./postgres-url.js";

/** The driver would read every mode as `verify-full`. */
export function tlsOf(settings: Location["settings"]): ConnectionOptions {
  const { sslmode = "", sslrootcert, sslcert, sslkey } = settings;
  const tls: ConnectionOptions = {
    rejectUnauthorized: Boolean(sslrootcert) || sslmode.startsWith("verify"),
  };
  if (sslrootcert && sslrootcert !== "system") {
    tls.ca = readFileSync(sslrootcert);
    // Only with an authority of one's own does a certificate prove anything without its name.
    if (sslmode !== "verify-full") tls.checkServerIdentity = () => undefined;
  }
  if (sslcert) {
    tls.cert = readFileSync(sslcert);
    tls.key = readFileSync(sslkey ?? sslcert);
  }
  return tls;
}

/** The driver binds the channel where it is offered. This client takes no other kind of login. */
export function requiringBinding(Client: typeof pg.Client): typeof pg.Client {
  return class extends Client {
    constructor(config?: string | pg.ClientConfig) {
      super(config);
      const { connection } = this;
      const refuse = () => {
        connection.stream.destroy();
        connection.emit("error", new Error(UNBOUND_CHANNEL));
      };
      // These hear each message before the driver does, so no password follows a refusal.
      connection
        .on("authenticationCleartextPassword", refuse)
        .on("authenticationMD5Password", refuse)
        .on("authenticationSASL", (it) => it.mechanisms.includes("SCRAM-SHA-256-PLUS") || refuse())
        .on("authenticationSASLFinal", () => connection.off("readyForQuery", refuse))
        .on("readyForQuery", refuse);
    }
  };
}
