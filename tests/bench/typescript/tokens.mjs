// Stands for a model that makes 50 tokens a second, whether or not its reader keeps up.

/** Each token is the time at which it is due, in milliseconds since 1970. */
export async function* tokens(count, start) {
  for (let due = start + 20; due <= start + 20 * count; due += 20) {
    const wait = due - Date.now();
    if (wait > 0) await new Promise((resolve) => setTimeout(resolve, wait));
    yield `${due} `;
  }
}
