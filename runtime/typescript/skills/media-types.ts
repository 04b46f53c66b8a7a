/** The draft Media Type Schemas: a data part's media type names the schema that it fits. */

import { allFaults, type Json, type JsonObject, ParseError, type Parser } from "../core/parser.js";
import { parseResult } from "../core/readers.js";
import { InvalidAgentResponseError, InvalidParamsError, invalidParams } from "../errors.js";
import { DATA_REQUIRED, MEDIA_TYPES_URI } from "../tables/skills.js";
import type { AgentCard, Part } from "../types.js";

/** A media type, and the type of the data that parts with it hold. */
export interface PartType<T = unknown> {
  readonly mediaType: string;
  readonly parser: Parser<T>;
}

/** The type and subtype, in lower case. */
export function essence(mediaType = ""): string {
  return mediaType.replace(/;.*/s, "").trim().toLowerCase();
}

/** Whether the part has this media type, with all of its parameters. */
export function labels({ mediaType }: PartType, { mediaType: given = "" }: Part): boolean {
  return (
    given === mediaType ||
    (essence(given) === essence(mediaType) &&
      parameters(mediaType).every((parameter) => parameters(given).includes(parameter)))
  );
}

/** A part that holds a copy of the value. Throws a `ParseError` if it breaks the contract. */
export function typedPart({ mediaType, parser }: PartType, value: unknown): Part {
  return { data: parser.parse(value) as Json, mediaType };
}

/** The value in a caller's part. Throws a `ParseError`. */
export function readPart<T>({ parser }: PartType<T>, part: Part): T {
  return parser.parse(dataOf(part));
}

/** The value in an agent's part, less any fields added since this code was generated. */
export function readResult<T>({ mediaType, parser }: PartType<T>, part: Part): T {
  try {
    return parseResult(parser, dataOf(part));
  } catch (error) {
    const cause = `The agent's ${mediaType} breaks the contract: ${describe(error)}`;
    throw new InvalidAgentResponseError(cause);
  }
}

/** The refusal of a message, naming its faulty part and each fault's JSON Pointer. */
export function invalidInput(field: string, error: unknown, advice = ""): InvalidParamsError {
  const { details } = invalidParams(faultsOf(error).map((description) => ({ field, description })));
  const cause = `${InvalidParamsError.defaultMessage}: ${field}: ${describe(error)}`;
  return new InvalidParamsError(cause + advice, { details });
}

/** A parse error's faults, on one line. */
export function describe(error: unknown): string {
  return faultsOf(error).join("; ");
}

/** Each fault's JSON Pointer and cause. Any error but a `ParseError` is thrown on. */
function faultsOf(error: unknown): string[] {
  if (!(error instanceof ParseError)) throw error;
  return allFaults(error).map(({ pointer, description }) =>
    pointer ? `${pointer}: ${description}` : description,
  );
}

/** The card's JSON Schemas by media type, in lower case. */
export function schemasOf(card: AgentCard): Map<string, JsonObject> {
  const extension = card.capabilities.extensions?.find(({ uri }) => uri === MEDIA_TYPES_URI);
  type Entry = { mediaType: string; schema?: JsonObject };
  const entries = (extension?.params?.schemas ?? []) as Entry[];
  return new Map(entries.map(({ mediaType, schema }) => [mediaType.toLowerCase(), schema ?? {}]));
}

function parameters(mediaType: string): string[] {
  const [, ...written] = mediaType.split(";");
  return written.map((parameter) => {
    const [name = "", ...value] = parameter.split("=");
    return `${name.trim().toLowerCase()}=${value.join("=").trim().replace(/^"|"$/g, "")}`;
  });
}

function dataOf(part: Part): Json {
  if (part.data === undefined) throw new ParseError(DATA_REQUIRED);
  return part.data;
}
