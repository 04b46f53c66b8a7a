/** Admits each message to the typed skill that it calls, or to the plain handler. */

import {
  type Admission,
  type Admit,
  type Context,
  type Handler,
  Outcome,
} from "../../engine/index.js";
import {
  ContentTypeNotSupportedError,
  InvalidParamsError,
  PermissionDeniedError,
  UnauthenticatedError,
} from "../../errors.js";
import type { CallContext } from "../../server/index.js";
import * as table from "../../tables/skills.js";
import type { AgentCard, Message, SecurityRequirement } from "../../types.js";
import { checkFiles, filesIn } from "../files.js";
import { invalidInput, readPart, schemasOf } from "../media-types.js";
import { guide, type Usage, usageOf, withGuide } from "./guide.js";
import type { Schema } from "./outline.js";
import { begin, notedSelection, type Route, resume } from "./route.js";
import {
  foreignField,
  inputField,
  readMetadata,
  type Selection,
  Selector,
  unmarkedInput,
} from "./selection.js";

/** What a contract says of an agent. */
export interface Contract {
  readonly card: AgentCard;
  readonly extendedCard?: AgentCard;
  readonly routes: readonly Route[];
  readonly messageTimeoutSeconds?: number;
}

/** A route, and what the cards say of its skill. */
interface Target extends Route {
  readonly schema: Schema;
  readonly usage: Usage;
  readonly security: SecurityRequirement[];
  readonly isPublic: boolean;
}

const routers = new WeakMap<Context, Router>();

/**
 * Runs a typed skill from `onMessage`, which must return the result.
 *
 * The task then stays with that skill, whose chunks and questions reach the caller. A caller who
 * may not use it is declined. Throws an `InvalidParamsError` if the request does not fit.
 */
export async function handOver(
  context: Context,
  skillId: string,
  request: unknown,
): Promise<Outcome> {
  const router = routers.get(context);
  if (!router)
    throw new TypeError("Only the plain handler of an agent with typed skills can hand over.");
  const data = JSON.parse(JSON.stringify(request ?? null));
  return router.handOver({ skillId, part: { data }, field: "input" }, context);
}

/** The admit hook of an agent with typed skills, and the cards that it should serve. */
export class Router {
  readonly card: AgentCard;
  readonly extendedCard: AgentCard | undefined;
  readonly routes: readonly Route[];
  readonly #targets = new Map<string, Target>();
  readonly #selector: Selector;
  readonly #guide: string;
  readonly #plain: Admission | undefined;
  readonly #only: Selection | undefined;

  constructor(contract: Contract, onMessage: Handler | undefined) {
    const { card, extendedCard, routes, messageTimeoutSeconds: timeoutSeconds } = contract;
    const full = extendedCard ?? card;
    const schemas = schemasOf(full);
    const publicIds = new Set(card.skills.map(({ id }) => id));
    const byId = new Map(routes.map((route) => [route.skill.id, route]));
    for (const declared of full.skills) {
      const route = byId.get(declared.id);
      if (!route) continue;
      const schema = schemas.get(route.skill.input.mediaType.toLowerCase()) ?? {};
      this.#targets.set(declared.id, {
        ...route,
        schema,
        usage: usageOf(declared, schema),
        security: declared.securityRequirements ?? [],
        isPublic: publicIds.has(declared.id),
      });
    }
    const ids = full.skills.map(({ id }) => id);
    this.routes = routes;
    this.#selector = new Selector(routes, ids);
    this.#guide = guide(card, this.#targets, table.MAX_GUIDE_CHARS);
    this.card = withGuide(card, this.#targets);
    this.extendedCard = extendedCard && withGuide(extendedCard, this.#targets);

    if (onMessage) {
      const handler: Handler = (message, context) => {
        routers.set(context, this);
        return onMessage(message, context);
      };
      // Nothing proves which untyped skill a plain message is for, so it must be fit for all.
      this.#plain = { handler, skills: ids.filter((id) => !byId.has(id)), timeoutSeconds };
    } else if (routes[0] && routes.length === 1) {
      this.#only = { skillId: routes[0].skill.id };
    }
  }

  readonly admit: Admit = async (message, task, call, requestMetadata) => {
    // A task stays with the handler that it began with, or was handed to.
    const selection = task
      ? (this.#selector.byMediaType(task.history?.[0] ?? message) ?? notedSelection(task))
      : (this.#selector.select(message, requestMetadata) ??
        (foreignField(message) ? undefined : this.#only));
    const target = selection && this.#targets.get(selection.skillId);
    if (!target) return this.#plain ?? this.#refuse(message);
    checkVisible(target, call);
    const { id, inputFiles, timeoutSeconds } = target.skill;
    if (inputFiles) checkFiles(filesIn([message]), inputFiles);
    const admission = (handler: Handler) => ({ handler, skills: [id], timeoutSeconds });
    if (task) return admission((reply, context) => resume(target, selection, reply, context));
    const [complete, request] = await read(target, selection, message, call);
    return admission((_, context) => begin(target, complete, request, context));
  };

  /** Runs a skill in a turn that was admitted to the plain handler. */
  async handOver(selection: Selection, context: Context): Promise<Outcome> {
    const target = this.#targets.get(selection.skillId);
    if (!target) throw new InvalidParamsError(`${table.NO_SKILL}\n${this.#guide}`);
    try {
      checkVisible(target, context.call);
      await context.call.require(target.security);
    } catch (error) {
      const isRefusal =
        error instanceof UnauthenticatedError || error instanceof PermissionDeniedError;
      if (isRefusal) return Outcome.reject(error.message);
      throw error;
    }
    const { message } = context.request;
    const sent = [...context.history.filter((_, index) => index % 2 === 0), message];
    checkFiles(filesIn(sent), target.skill.inputFiles);
    const [, request] = await read(target, selection, sent[0] ?? message, context.call);
    return begin(target, selection, request, context);
  }

  #refuse(message: Message): never {
    const field = foreignField(message);
    if (!field) throw new InvalidParamsError(`${table.NO_SKILL}\n${this.#guide}`);
    throw new ContentTypeNotSupportedError(`${table.unknownMediaType(field)}\n${this.#guide}`);
  }
}

function checkVisible({ isPublic }: Target, call: CallContext): void {
  if (!call.caller && !isPublic) throw new UnauthenticatedError(table.NEEDS_AUTHENTICATION);
}

/** The selection with its input, and that input as the handler takes it. */
async function read(
  { skill, schema, usage, security }: Target,
  selection: Selection,
  message: Message,
  call: CallContext,
): Promise<[Selection, unknown]> {
  let field = selection.field ?? inputField(message);
  try {
    const part = selection.part ?? unmarkedInput(message, skill.id, schema);
    const request = await readPart(skill.input, part);
    field = "message.metadata";
    await readMetadata(skill, message);
    return [{ ...selection, part }, request];
  } catch (error) {
    // A caller who may not use the skill learns nothing of its schema.
    await call.require(security);
    const advice = selection.isLabelled ? "" : `\n${table.HOW_TO_CALL}\n${usage.join("")}`;
    throw invalidInput(field, error, advice);
  }
}
