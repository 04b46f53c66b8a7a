/** Reading an agent's settings, and refusing those that cannot work. */

/** Whether this is Cloudflare's runtime. */
export const IS_WORKERD = globalThis.navigator?.userAgent === "Cloudflare-Workers";

/** An agent cannot start as it is set up. The message says all that its operator needs. */
export class SetupError extends Error {
  override name = "SetupError";

  /** The error for a step that failed: what could not be done, then why. */
  static from(step: string, cause: unknown): SetupError {
    // When a host has several addresses and none connects, Node's error has only a code.
    const { message, code } = Object(cause);
    return new SetupError(`${step}: ${message || code || cause}`, { cause });
  }
}

/** An environment variable, unless it is empty or the runtime has no environment. */
export function env(name: string): string | undefined {
  return globalThis.process?.env[name] || undefined;
}
