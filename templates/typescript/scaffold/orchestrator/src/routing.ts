/** Chooses who gets a message. To let a model choose, change `route`. */

import { type Directory, type Match, type Message, textOf } from "sample-name-a2a";

/**
 * The skills that fit a message, best first. Each is tried only if those before it cannot be.
 * `await directory.find()` lists every skill, with its description and examples.
 */
export async function route(message: Message, directory: Directory): Promise<Match[]> {
  // The input of a typed skill names that skill by its media type.
  for (const { mediaType } of message.parts) {
    if (!mediaType?.endsWith("+json")) continue;
    const found = await directory.find({ inputMode: mediaType });
    const typed = found.filter(({ skill }) => skill.inputModes?.includes(mediaType));
    if (typed.length > 0) return typed;
  }
  return directory.find({ text: textOf(message), inputMode: "text/plain" });
}
