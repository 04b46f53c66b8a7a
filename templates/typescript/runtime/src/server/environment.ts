/** An environment variable, unless it is empty or the runtime has no environment. */
export function env(name: string): string | undefined {
  return globalThis.process?.env[name] || undefined;
}
