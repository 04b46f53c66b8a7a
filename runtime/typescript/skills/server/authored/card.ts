/** The card of a contract, as the generator derives it. A test holds the two to each other. */

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import { defaultCard } from "../../../engine/agent.js";
import { AGENT_ID_URI } from "../../../tables/package.js";
import * as table from "../../../tables/skills.js";
import { AgentCard } from "../../../types.js";
import type { Schema } from "../outline.js";
import { type ContractJson, ROLES, type SkillContract } from "./contract.js";

/** The media type of a skill's payload. */
export function mediaType(contract: ContractJson, skill: SkillContract, role: string): string {
  const agent = label((contract.id ?? contract.name).toLowerCase().replaceAll(" ", "-"));
  const major = Number(/\d+/.exec(contract.version)?.[0]);
  return `application/vnd.${agent}.${label(skill.id)}.${role}.v${major}+json`;
}

/** What a media type calls the answer to a question. */
export function answerRole(question: string): string {
  return `ask.${label(question)}`;
}

/** A schema with the definitions that it needs. */
export function selfContained(schema: Schema, { $defs }: ContractJson): Schema {
  const needed = new Map<string, Schema | undefined>([["", schema]]);
  // A map's iterator also visits what is added on the way.
  for (const each of needed.values()) {
    const references = JSON.stringify(each ?? {}).matchAll(/"\$ref":"#\/\$defs\/(\w+)"/g);
    for (const [, name = ""] of references) needed.set(name, $defs[name]);
  }
  needed.delete("");
  return needed.size > 0 ? ({ ...schema, $defs: Object.fromEntries(needed) } as Schema) : schema;
}

/** The card that shows these of the contract's skills. */
export function cardOf(contract: ContractJson, skills: readonly SkillContract[]): AgentCard {
  const described = skills.map((skill) => describe(contract, skill));
  const extensions = [...(contract.capabilities?.extensions ?? [])];
  const declare = (uri: string, description: string, key: string, value: string | unknown[]) => {
    if (value.length > 0) extensions.push({ uri, description, params: { [key]: value } });
  };
  const all = (key: keyof (typeof described)[0]) => described.flatMap<unknown>((it) => it[key]);
  const draft = skills.some(({ asks }) => asks) ? "2020-12" : "";
  declare(table.MEDIA_TYPES_URI, table.MEDIA_TYPES_ABOUT, "schemas", all("schemas"));
  declare(table.INVOCATION_HINTS_URI, table.INVOCATION_HINTS_ABOUT, "skills", all("hint"));
  declare(table.STRUCTURED_INPUT_URI, table.STRUCTURED_INPUT_ABOUT, "jsonschema_draft", draft);
  declare(table.SKILL_DETAILS_URI, table.SKILL_DETAILS_ABOUT, "skills", all("details"));
  declare(AGENT_ID_URI, table.AGENT_ID_ABOUT, "id", contract.id ?? "");
  const capabilities = { streaming: true, pushNotifications: true, ...contract.capabilities };
  const card = {
    description: contract.name,
    defaultInputModes: ["text/plain"],
    defaultOutputModes: ["text/plain"],
    supportedInterfaces: defaultCard(contract.name).supportedInterfaces,
    ...contract,
    capabilities: { ...capabilities, extensions },
    skills: all("entry"),
  };
  return AgentCard.parse(JSON.parse(JSON.stringify(card)));
}

/** A skill's entries in the card and in its extensions. What is undefined is left out later. */
function describe(contract: ContractJson, skill: SkillContract) {
  const schemas: { mediaType: string; schema: Schema }[] = [];
  const mode = (role: string, schema: Schema | undefined) => {
    if (!schema) return undefined;
    const name = mediaType(contract, skill, role);
    schemas.push({ mediaType: name, schema: selfContained(schema, contract) });
    return name;
  };
  const { id, name = id, inputFiles = [], outputFiles = [] } = skill;
  const input = mode(ROLES.input, skill.input);
  const output = mode(ROLES.output, skill.output);
  const chunkMode = mode(ROLES.stream, skill.stream);
  const questions = Object.entries(skill.asks ?? {}).map(([question, schema]) => ({
    name: question,
    answerMode: mode(answerRole(question), schema),
  }));
  const details = [
    ["chunkMode", chunkMode],
    ["questions", questions],
    ["inputMetadataMode", mode(ROLES.inputMetadata, skill.inputMetadata)],
    ["outputMetadataMode", mode(ROLES.outputMetadata, skill.outputMetadata)],
    ...table.DETAIL_KEYS.map((key) => [key, skill[key as keyof SkillContract]]),
  ].filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value));
  const answers = questions.map(({ answerMode }) => answerMode);
  return {
    schemas,
    hint: { skillId: id, canonicalInputMode: input, canonicalOutputMode: output },
    details: details.length > 0 ? [{ skillId: id, ...Object.fromEntries(details) }] : [],
    entry: {
      ...skill,
      name,
      description: skill.description ?? name,
      tags: skill.tags ?? [id],
      inputModes: [...new Set([input, ...answers, ...inputFiles, ...table.PLAIN_INPUT_MODES])],
      outputModes: [...new Set([output, chunkMode, ...outputFiles, "text/plain"])].filter(Boolean),
    },
  };
}

/** A name as it is, if a media type can hold it. Otherwise its ASCII words and a hash. */
function label(name: string): string {
  if (name.length <= table.MAX_LABEL_CHARS && /^[a-z0-9_-]+$/.test(name)) return name;
  const parted = name.replace(/[a-z]\d*(?=[A-Z])|[A-Z]\d*(?=[A-Z][a-z])/g, "$& ");
  const words = (parted.match(/[A-Za-z0-9]+/g) ?? []).join("-").toLowerCase();
  const digest = bytesToHex(sha256(utf8ToBytes(name))).slice(0, 8);
  return `${words.slice(0, table.MAX_LABEL_CHARS - 9)}-${digest}`.replace(/^-/, "");
}
