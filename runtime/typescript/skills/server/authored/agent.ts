/** An agent whose skills are Standard Schemas and handlers. */

import { fail, type Json, type JsonObject, object, parser } from "../../../core/parser.js";
import { SetupError } from "../../../core/settings.js";
import { type AgentOptions, Agent as PlainAgent } from "../../../engine/agent.js";
import type { Handlers } from "../../../engine/context.js";
import type { DeferredTask } from "../../../engine/index.js";
import type { AgentCard } from "../../../types.js";
import type { Skill } from "../../skill.js";
import type { SkillAgentOptions, SkillHandler } from "../agent.js";
import type { SkillContext } from "../context.js";
import type { Route } from "../route.js";
import { Router } from "../router.js";
import { answerRole, cardOf, mediaType, selfContained } from "./card.js";
import {
  addSkill,
  type ContractJson,
  type Declaration,
  isResult,
  type PayloadKey,
  ROLES,
  type SkillContract,
  type SkillKeys,
} from "./contract.js";
import { type InputOf, type OutputOf, type OwnSchema, ownParser } from "./parser.js";

/** The settings of an agent whose skills are added with `skill`. */
export interface AuthoredAgentOptions extends SkillAgentOptions {
  /** Its first number is part of the skills' media types. */
  version: string;
  /** What the agent is for. */
  description?: string;
  /** Other keys of its contract, such as `securitySchemes` or `id`. */
  contract?: JsonObject;
}

type Optional = OwnSchema | undefined;

/** A skill's schemas, and its other keys in a contract. */
export interface SkillDefinition<Input, Output, Chunk, Asks, InputMetadata, OutputMetadata>
  extends SkillKeys {
  input?: Input;
  output?: Output;
  stream?: Chunk;
  /** The schema of the answer to each question. */
  asks?: Asks;
  inputMetadata?: InputMetadata;
  outputMetadata?: OutputMetadata;
  /** Inputs that show a model how to call. By default one is made up. */
  examples?: readonly InputOf<NoInfer<Input>>[];
}

/**
 * A server that runs your handler or your skills, and does the rest of A2A itself.
 *
 * ```ts
 * const agent = new Agent("desk", { version: "1.0.0" });
 * agent.skill("greet", { input: z.string(), output: z.string() }, (name) => `Hello, ${name}`);
 * await serve(agent);
 * ```
 */
export class Agent extends PlainAgent {
  /** Each skill by its id, as a `DeferredSkill` and a test's `SkillContext` take it. */
  readonly skills: object = Object.create(null);
  readonly #contract: ContractJson | undefined;
  readonly #routes: Route[] = [];
  #assembled: PlainAgent | undefined;

  /** An agent whose card follows from the skills that are added to it. */
  constructor(name: string, options: AuthoredAgentOptions);
  /**
   * @param card The agent's card, or only its name. Agents in one database are told apart by name.
   * @param handler Handles every message. Or `{ admit }`, to choose a handler for each.
   */
  constructor(card: string | AgentCard, handler: Handlers, options?: AgentOptions);
  constructor(
    card: string | AgentCard,
    given: Handlers | AuthoredAgentOptions,
    options?: AgentOptions,
  ) {
    const isPlain = typeof given === "function" || "admit" in given;
    super(
      card,
      isPlain ? given : () => undefined,
      isPlain ? options : { databaseUrl: "memory:", logger: given.logger },
    );
    if (isPlain) return;
    const { version, description, contract: keys, onMessage, ...settings } = given;
    if (typeof card !== "string" || !/^v?\d/i.test(version ?? "")) {
      throw new SetupError('An agent with skills needs a name, and a version such as "1.0.0".');
    }
    const about = description ? { description } : {};
    const contract: ContractJson = {
      name: card,
      version,
      ...about,
      ...keys,
      skills: [],
      $defs: {},
    };
    this.#contract = contract;
    // The card depends on every skill, so the server is made when first needed.
    this.serveAs(() => {
      const { skills } = this.#checkedContract();
      const listed = skills.filter(({ extendedOnly }) => !extendedOnly);
      const extendedCard = listed.length < skills.length ? cardOf(contract, skills) : undefined;
      const served = { card: cardOf(contract, listed), extendedCard, routes: this.#routes };
      const router = new Router(served, onMessage);
      const all = { ...settings, extendedCard: router.extendedCard };
      this.#assembled = new PlainAgent(router.card, router, all);
      return this.#assembled;
    });
  }

  /** Adds a skill. Its handler gets what the schemas make, and gives what they validate. */
  skill<
    Id extends string,
    Input extends Optional = undefined,
    Output extends Optional = undefined,
    Chunk extends Optional = undefined,
    Asks extends Record<string, OwnSchema> = Record<never, never>,
    InputMetadata extends Optional = undefined,
    OutputMetadata extends Optional = undefined,
  >(
    id: Id,
    definition: SkillDefinition<Input, Output, Chunk, Asks, InputMetadata, OutputMetadata>,
    handler: NoInfer<
      SkillHandler<
        OutputOf<Input>,
        Output extends undefined ? void : InputOf<Output>,
        SkillContext<
          InputOf<Chunk>,
          { [Name in keyof Asks]: OutputOf<Asks[Name]> },
          OutputOf<InputMetadata>,
          InputOf<OutputMetadata>
        >
      >
    >,
  ): this & {
    skills: Record<
      Id,
      Skill<
        OutputOf<Input>,
        Output extends undefined ? void : InputOf<Output>,
        InputOf<Chunk>,
        keyof Asks & string,
        OutputOf<InputMetadata>,
        InputOf<OutputMetadata>
      >
    >;
  } {
    const contract = this.#contract;
    if (!contract)
      throw new SetupError(
        'To have skills, an agent needs a version: new Agent(NAME, { version: "1.0.0" }).',
      );
    if (this.#assembled)
      throw new SetupError("A skill must be added before the agent is first used.");
    if (contract.skills.some((skill) => skill.id === id))
      throw new SetupError(`The agent already has the skill ${id}.`);
    const skill = skillOf(contract, addSkill(contract, id, definition), definition);
    this.#routes.push({ skill, handle: handler as Route["handle"] });
    Object.assign(this.skills, { [id]: skill });
    // The schemas that gave the return type are the ones that `skill` validates with.
    return this as never;
  }

  override async take(taskId: string): Promise<DeferredTask> {
    // Reading the pipeline assembles an agent that has skills.
    return this.pipeline && this.#assembled ? this.#assembled.take(taskId) : super.take(taskId);
  }

  /** The contract that the skills amount to. `writeContract` of `a2a-bindings/node` saves it. */
  contract(): JsonObject {
    return JSON.parse(JSON.stringify(this.#checkedContract()));
  }

  #checkedContract(): ContractJson {
    if (this.#contract?.skills[0]) return this.#contract;
    throw new SetupError("The agent has no skills. Add one with agent.skill.");
  }
}

function skillOf(contract: ContractJson, keys: SkillContract, own: Declaration): Skill {
  const partType = (role: string, schema: OwnSchema, key = "") => ({
    mediaType: mediaType(contract, keys, role),
    parser: ownParser(schema, isResult(key), key === "stream"),
  });
  const part = (key: PayloadKey) => own[key] && partType(ROLES[key], own[key], key);
  const nothing = parser((value) =>
    Object.keys(object(value))[0] ? fail("expected an empty object") : {},
  );
  return {
    id: keys.id,
    input: part("input") ?? { mediaType: mediaType(contract, keys, ROLES.input), parser: nothing },
    output: part("output"),
    chunk: part("stream"),
    asks: Object.entries(own.asks ?? {}).map(([name, schema]) => ({
      name,
      ...partType(answerRole(name), schema),
      schema: selfContained(keys.asks?.[name] ?? {}, contract) as Json,
    })),
    inputFiles: keys.inputFiles,
    outputFiles: keys.outputFiles,
    inputMetadata: part("inputMetadata"),
    outputMetadata: part("outputMetadata"),
    timeoutSeconds: keys.timeoutSeconds,
  };
}
