// Calls the command that serves this page. It holds the credentials and talks to the agent.

/** A request that was not carried out, with each fault's JSON Pointer in its `subject`. */
export class Refusal extends Error {
  constructor(faults, subject) {
    super(faults.map((fault) => fault.description).join(" "));
    Object.assign(this, { faults, subject });
  }

  static of(error) {
    return error instanceof Refusal
      ? error
      : new Refusal([{ pointer: "", description: error.message }]);
  }
}

export async function post(name, body) {
  const headers = { "Content-Type": "application/json" };
  const request = fetch(`/_ui/${name}`, { method: "POST", headers, body: JSON.stringify(body) });
  const response = await request.catch(() => {
    throw new Error("a2a-codegen is not running any more.");
  });
  if (response.status === 422) {
    const { faults, subject } = await response.json();
    throw new Refusal(faults, subject);
  }
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const ask = async (name, body) => (await post(name, body)).json();

/** The JSON value on each line of a response. */
export async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let begun = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const pieces = read.value.split("\n");
    pieces[0] = begun + pieces[0];
    begun = pieces.pop();
    for (const line of pieces) yield JSON.parse(line);
  }
}

/** Calls `onState` whenever the agent or its status changes, and with nothing while we are cut off. */
export async function watch(onState) {
  let revision = "";
  for (;;) {
    const state = await ask("state", { revision }).catch(() => undefined);
    if (state !== null) {
      revision = state?.revision ?? "";
      onState(state);
    }
    await new Promise((resolve) => setTimeout(resolve, 500));
  }
}
