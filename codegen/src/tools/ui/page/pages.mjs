// The middle column: the agent's overview, and a page for each typed skill.
//
// A page has an `element`, and `draft()`, which gives the request that it would send now.

import { attachments } from "./attachments.mjs";
import { h, jsonBlock, prose } from "./dom.mjs";
import { editor, submittable } from "./form.mjs";
import { docs, outline } from "./schema.mjs";

const OUTCOMES = [
  ["", "Complete"],
  ["fail", "Fail"],
  ["reject", "Reject"],
  ["auth", "Require authorization"],
  ["error", "Crash"],
];

export const skillLink = (skill) => `#skill/${encodeURIComponent(skill.id)}`;

const section = (title, ...content) => h("section.section", {}, h("h2", {}, title), ...content);

export function intro(title, description, tags = []) {
  const labels = tags.filter(Boolean).map((tag) => h("span.tag", {}, tag));
  const head = h("div.row", {}, h("h1", {}, title), labels);
  return h("div.intro", {}, head, prose(description));
}

export function skillIntro(skill) {
  const timeout = skill.timeoutSeconds && `up to ${skill.timeoutSeconds} s`;
  const own = skill.tags.filter((tag) => tag !== skill.id);
  const tags = [...own, timeout, skill.isDeprecated && "deprecated"];
  return intro(skill.name, skill.description, [skill.name !== skill.id && skill.id, ...tags]);
}

function skillCard(skill) {
  const { input, output, stream, asks } = skill;
  const traits = [stream && "streams", asks.length > 0 && "asks"].filter(Boolean);
  const tags = traits.map((trait) => h("span.tag", {}, trait));
  const signature = input ? [input, output].filter(Boolean).map(outline).join(" → ") : "text";
  return h(
    "a.card",
    { href: skillLink(skill) },
    h("div.row", {}, h("h3", {}, skill.name), tags),
    prose(skill.description),
    h("code.signature", {}, signature),
  );
}

export function overview({ card, skills }) {
  const interfaces = (card.supportedInterfaces ?? []).map((each) => each.protocolBinding);
  const facts = [
    ["Provider", card.provider?.organization],
    ["Bindings", [...new Set(interfaces)].join(", ")],
    ["Streaming", card.capabilities?.streaming ? "Yes" : "No"],
    ["Credentials", Object.keys(card.securitySchemes ?? {}).join(", ") || "None"],
  ].filter(([, value]) => value);
  const rows = facts.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]);
  const cards = skills.map(skillCard);
  const element = h(
    "div.stack",
    {},
    intro(card.name, card.description !== card.name && card.description),
    h("dl.facts", {}, rows),
    section("Skills", cards),
    h("details", {}, h("summary", {}, "Agent Card"), jsonBlock(card)),
  );
  return { element, draft: () => ({ skill: skills[0]?.id }) };
}

/** What a caller can ask of a mock, as the text of its header. */
export function mockControls() {
  const outcome = h(
    "select",
    {},
    OUTCOMES.map(([value, label]) => h("option", { value }, label)),
  );
  const delay = h("input", { type: "number", min: 0, placeholder: "0" });
  const example = h("input", { type: "number", min: 1, placeholder: "1" });
  const labelled = Object.entries({ Outcome: outcome, "Delay in ms": delay, Example: example });
  const labels = labelled.map(([label, input]) => h("label", {}, label, input));
  const wishes = () => [
    outcome.value,
    delay.value && `delay=${delay.value}`,
    example.value && `example=${example.value}`,
  ];
  return {
    element: h("details", {}, h("summary", {}, "Mock options"), h("div.controls", {}, labels)),
    read: () => wishes().filter(Boolean).join(", ") || undefined,
  };
}

export function skillPage(skill, { isMock, start }) {
  const input = editor(skill.input, "input");
  const metadata = skill.inputMetadata && editor(skill.inputMetadata, "metadata");
  const files = attachments(skill.inputFiles);
  const mock = isMock ? mockControls() : undefined;

  const send = () =>
    input.submit(async (value) => {
      const request = { skill: skill.id, input: value, parts: await files.parts() };
      const begin = (given) =>
        start(skill.name, { ...request, metadata: given, mock: mock?.read() });
      await (metadata ? metadata.submit(begin) : begin());
    });
  const titled = (title, { exampleButton, modes, element }) => {
    const example = exampleButton({ skill: skill.id, metadata: title === "Metadata" });
    return [h("div.row", {}, h("h2", {}, title), h("div.row.push", {}, example, modes)), element];
  };
  const keys = h("kbd", { "aria-hidden": "true" }, "Ctrl ↵");
  const form = submittable(
    "form.section",
    send,
    titled("Input", input),
    metadata && titled("Metadata", metadata),
    h("div.row.actions", {}, h("button.primary", {}, "Send", keys), files.element),
    mock?.element,
  );
  const questions = skill.asks.map(({ name, schema }) => docs(schema, name));
  const element = h(
    "div.stack",
    {},
    skillIntro(skill),
    form,
    skill.output && section("Output", docs(skill.output)),
    skill.outputMetadata && section("Output metadata", docs(skill.outputMetadata)),
    skill.outputFiles.length > 0 && section("Output files", prose(skill.outputFiles.join(", "))),
    skill.stream && section("Chunks", docs(skill.stream)),
    questions.length > 0 && section("May ask", questions),
  );
  const draft = () => ({ skill: skill.id, input: input.read(), metadata: metadata?.read() });
  return { element, input, draft };
}
