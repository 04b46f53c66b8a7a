/** The descriptions of skills that generated code consists of. */

import type { Json } from "../core/wire.js";
import type { PartType } from "./media-types.js";

/** A question that a skill may ask, with the type of its answer. */
export interface Ask<Name = string> extends PartType {
  readonly name: Name;
  /** The answer's JSON Schema, which is sent with the question. */
  readonly schema: Json;
}

/** A typed skill: what it takes, gives, streams and asks. */
export interface Skill<
  Input = unknown,
  Output = unknown,
  Chunk = unknown,
  Name = string,
  InputMetadata = unknown,
  OutputMetadata = unknown,
> {
  readonly id: string;
  readonly input: PartType<Input>;
  readonly output?: PartType<Output>;
  readonly chunk?: PartType<Chunk>;
  readonly asks?: readonly Ask<Name>[];
  readonly inputFiles?: readonly string[];
  readonly outputFiles?: readonly string[];
  readonly inputMetadata?: PartType<InputMetadata>;
  readonly outputMetadata?: PartType<OutputMetadata>;
  readonly timeoutSeconds?: number;
}

/** The skill's question of this name. */
export function askOf(skill: Skill, name: string): Ask | undefined {
  return skill.asks?.find((ask) => ask.name === name);
}
