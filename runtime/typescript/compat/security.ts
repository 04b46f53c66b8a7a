/** Reading a card's security. Whatever is in doubt makes it stricter, never weaker. */

import { attempt, isObject } from "../core/wire.js";
import { SecurityScheme } from "../types.js";
import { MAPPING } from "./mapping.js";
import { type Fields, find, items, letters, mapValues, take } from "./places.js";
import { read } from "./read.js";

/** One alternative. Null is one that makes no sense, which the model refuses. */
type Requirement = { schemes: Record<string, { list: unknown[] }> } | null;
/** The declared schemes, with `undefined` for each that cannot be read. */
type Schemes = Map<string, SecurityScheme | undefined>;

/** How many alternatives of each list are kept when two lists must both hold. */
const MAX_COMBINED = 8;

/** The card with its schemes and all its requirements in their 1.0 form. */
export function readSecurity(json: Fields): Fields {
  const card = { ...json };
  const declared = take(card, "securitySchemes") ?? {};
  const entries = isObject(declared)
    ? Object.entries(declared)
    : items(declared).map((scheme) => [nameOf(scheme), scheme] as const);
  const schemes: Schemes = new Map(entries.map(([name, scheme]) => [name, readScheme(scheme)]));
  settleRequirements(card, schemes);
  card.skills = items(card.skills ?? []).map((skill) =>
    isObject(skill) ? settleRequirements({ ...skill }, schemes) : skill,
  );
  // A requirement on a scheme that could not be read stays, and nobody can meet it.
  card.securitySchemes = Object.fromEntries([...schemes].filter(([, scheme]) => scheme));
  return card;
}

function readScheme(scheme: unknown): SecurityScheme | undefined {
  const stated = typeof scheme === "string" ? { scheme } : scheme;
  return attempt(() => SecurityScheme.parse(read("SecurityScheme", stated)));
}

function settleRequirements(owner: Fields, schemes: Schemes): Fields {
  let combined: Requirement[] = [];
  for (const key of ["securityRequirements", "security_requirements", "security"]) {
    const stated = owner[key];
    delete owner[key];
    const alternatives = () => items(stated).map((it) => readRequirement(it, schemes));
    if (!isBlank(stated)) combined = both(combined, alternatives());
  }
  const block = owner.authentication ?? owner.auth;
  const isSuperseded = combined.length > 0 || isBlank(block);
  owner.securityRequirements = isSuperseded ? combined : readAuthentication(block, schemes);
  return owner;
}

/** The alternatives of a first-generation `authentication` block. Declares their schemes. */
function readAuthentication(stated: unknown, schemes: Schemes): Requirement[] {
  const block = isObject(stated) ? stated : { schemes: stated };
  const listed = items(block.schemes ?? block.methods ?? find(block, "securitySchemes") ?? {});
  const entries = listed.length === 0 && block.required === true ? [{}] : listed;
  // The details of a scheme, such as a header's name, came as JSON text.
  const details: unknown = attempt(() => JSON.parse(block.credentials as string));
  const shared = isObject(details) ? { ...block, ...details } : block;

  const alternatives: Requirement[] = [];
  let isOpen = block.required === false;
  for (const entry of entries.slice(0, MAX_COMBINED)) {
    const scheme: Fields = { ...shared, ...(isObject(entry) ? entry : { scheme: entry }) };
    const name = nameOf(scheme);
    if (MAPPING.anonymous.includes(letters(name))) isOpen = true;
    else {
      alternatives.push(requirement({ [name]: scheme.scopes }));
      if (!schemes.has(name)) schemes.set(name, readScheme(scheme));
    }
  }
  return isOpen && alternatives.length > 0 ? [...alternatives, requirement({})] : alternatives;
}

/** The name for a scheme that came without one. */
function nameOf(scheme: unknown): string {
  const names = [scheme, ...["id", "scheme", "type"].map((key) => find(scheme, key))];
  return names.find((name) => typeof name === "string") ?? "authentication";
}

function readRequirement(stated: unknown, declared: Schemes): Requirement {
  const names = namedScopes(stated);
  if (!names) return null;
  const { schemes, ...others } = names;
  if (schemes === undefined || (!isObject(schemes) && declared.has("schemes"))) {
    return requirement(names);
  }
  const beside = Object.entries(others).filter(([name]) => declared.has(name));
  const wrapped = namedScopes(schemes ?? {});
  return wrapped && requirement({ ...Object.fromEntries(beside), ...wrapped });
}

/** Schemes with their scopes, from an object, a name or a list of names. */
function namedScopes(stated: unknown): Fields | null {
  if (isObject(stated)) return stated;
  const names = items(stated);
  const areNames = names.every((name) => typeof name === "string");
  return areNames ? Object.fromEntries(names.map((name) => [name, null])) : null;
}

function requirement(names: Fields): Requirement {
  return { schemes: mapValues(names, (stated) => ({ list: scopes(stated) })) };
}

function scopes(stated: unknown): unknown[] {
  if (isObject(stated)) return scopes(stated.list ?? stated.scopes ?? Object.keys(stated).sort());
  if (typeof stated === "string") return stated.match(/\S+/g) ?? [];
  return Array.isArray(stated) ? stated : [];
}

/** The alternatives that satisfy both lists. */
function both(first: Requirement[], second: Requirement[]): Requirement[] {
  if (first.length === 0 || JSON.stringify(first) === JSON.stringify(second)) return second;
  return first.slice(0, MAX_COMBINED).flatMap((one) =>
    second.slice(0, MAX_COMBINED).map((other) => {
      if (!one || !other) return null;
      const joined = Object.entries(other.schemes).map(([name, { list }]) => [
        name,
        [...new Set([...scopes(one.schemes[name]), ...list])],
      ]);
      return requirement({ ...one.schemes, ...Object.fromEntries(joined) });
    }),
  );
}

function isBlank(value: unknown): boolean {
  return !value || (typeof value === "object" && Object.keys(value).length === 0);
}
