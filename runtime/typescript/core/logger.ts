/** Where the server writes its log. `console` fits, and so do the common logging libraries. */
export type Logger = Pick<Console, "info" | "warn" | "error">;

/** The console has no levels, so it hears of each turn only once `serve` has taken over the process. */
export const consoleLog = { hasTurns: false };

/** An exception with its stack, as one text: loggers disagree on what a second argument means. */
export function describe(error: unknown): string {
  return error instanceof Error ? (error.stack ?? error.message) : String(error);
}
