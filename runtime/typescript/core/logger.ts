/** Where the server writes its log. `console` fits, and so do the common logging libraries. */
export type Logger = Pick<Console, "info" | "warn" | "error">;

/** The console has no levels, so it hears of each turn only once `serve` has taken over the process. */
export const consoleLog = { hasTurns: false };

/** An exception with its stack, as one text: loggers disagree on what a second argument means. */
export function describe(error: unknown): string {
  return error instanceof Error ? (error.stack ?? error.message) : String(error);
}

/** Logs warnings of one kind with a pause between them, and counts those that it leaves out. */
export function throttled(logger: Logger, pauseMs: number): (text: string) => void {
  let pausedUntil = 0;
  let leftOut = 0;
  return (text) => {
    if (performance.now() < pausedUntil) return void leftOut++;
    logger.warn(leftOut ? `${text} (${leftOut} more like it)` : text);
    pausedUntil = performance.now() + pauseMs;
    leftOut = 0;
  };
}
