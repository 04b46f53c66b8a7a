// One task as it unfolds: what was sent, progress, chunks, questions and the result.

import { button, duration, fill, h, jsonBlock, partView, valueView } from "./dom.mjs";
import { editor, submittable } from "./form.mjs";
import { STATES } from "./task.mjs";

/** Past this many, a flood of chunks or events is counted and not drawn. */
const MAX_ENTRIES = 1000;

export function timeline(task, around) {
  const state = h("span.pill", { role: "status" });
  const facts = h("span.hint");
  const cancel = button("push", "Cancel", () => task.cancel());
  const entries = h("ol.timeline");
  const overflow = h("p.hint");
  let skipped = 0;
  /** The paragraph that streamed text goes on in. */
  let stream;
  let form;

  function add(title, at, tone, ...content) {
    stream = undefined;
    const head = h("h3", {}, title, h("time", {}, duration(at)));
    entries.append(h("li", { "data-tone": tone }, head, ...content));
  }

  function update({ progress, chunk, part }, at) {
    const text = part ? part.text : chunk;
    if (typeof text === "string" && stream) stream.append(part ? text : separated(stream, text));
    else if (entries.childElementCount > MAX_ENTRIES) fill(overflow, `${++skipped} more not shown`);
    else if (progress) add("Progress", at, undefined, h("p.prose.muted", {}, progress));
    else {
      const view = part ? partView(part) : valueView(chunk);
      add(part ? "Artifact" : "Chunk", at, "busy", view);
      if (typeof text === "string") stream = view;
    }
  }

  function end(ending, at) {
    const [words, tone] = STATES[ending.state];
    const reason = ending.reason && h("p.prose", {}, ending.reason);
    form?.remove();
    form = task.isWaiting ? answerForm(task, ending) : undefined;
    // A question's prompt is often its schema's description.
    const hint = form?.querySelector("p.hint");
    if (hint?.textContent === ending.reason) hint?.remove();
    const output = "output" in ending ? valueView(ending.output) : undefined;
    const metadata = ending.metadata && [h("p.hint", {}, "Metadata"), jsonBlock(ending.metadata)];
    add(words, at, tone, reason, form, output, metadata, (ending.reply ?? []).map(partView));
    const isTyping = document.activeElement?.closest(".chat");
    if (!isTyping) form?.querySelector("input, select, textarea")?.focus();
  }

  task.listen((line) =>
    around(() => {
      if (line.request) {
        form?.remove();
        const title = entries.childElementCount ? "Answered" : "Sent";
        const parts = line.request.message.parts;
        const views = parts.map((part) => ("data" in part ? brief(part.data) : partView(part)));
        add(title, line.at, undefined, views);
      }
      for (const each of line.updates ?? []) update(each, line.at);
      if (line.warning) add("Warning", line.at, "wait", h("p.prose", {}, line.warning));
      if (line.end) end(line.end, line.at);
      const [words, tone] = STATES[task.state];
      if (state.textContent !== words) fill(state, words).dataset.tone = tone;
      fill(facts, task.id && h("code", {}, task.id));
      cancel.hidden = !task.isOpen || !task.id;
    }),
  );
  return h("div.stack", {}, h("div.row.status", {}, state, facts, cancel), entries, overflow);
}

/** A typed chunk may be a token or a whole sentence. A sentence after another gets its own line. */
function separated(paragraph, chunk) {
  const before = paragraph.lastChild?.textContent ?? "";
  return /[.!?]$/.test(before) && /^\p{Lu}/u.test(chunk) ? `\n${chunk}` : chunk;
}

/** A value on one line if it is short, and folded if not. */
function brief(value) {
  const text = JSON.stringify(value);
  if (text.length <= 60) return h("code.muted", {}, text);
  return h(
    "details",
    {},
    h("summary", {}, h("code", {}, `${text.slice(0, 56)}…`)),
    jsonBlock(value),
  );
}

function answerForm(task, { name, schema }) {
  const answer = editor(schema ?? { type: "string" }, name || "answer");
  const reply = (value) =>
    task.reply(schema ? { answer: value } : { parts: [{ text: value ?? "" }] });
  const send = h("button.primary", {}, "Answer");
  const { skill, input } = task.request;
  const example = input !== undefined && answer.exampleButton({ skill, question: name });
  const actions = h("div.row", {}, send, schema && h("div.row.push", {}, example, answer.modes));
  return submittable(
    "form.card.question.stack",
    () => answer.submit(reply),
    answer.element,
    actions,
  );
}

/** Each request and each event of a task, as the protocol's JSON. */
export function exchange(task) {
  const element = h("div.exchange");
  task.listen(({ request, event, at }) => {
    const value = request ?? event;
    if (!value || element.childElementCount > MAX_ENTRIES) return;
    const [kind, body] = Object.entries(value)[0];
    const state = body.status?.state && h("span.hint", {}, ` ${body.status.state}`);
    const title = h("code", {}, request ? "→ SendMessageRequest" : `← ${kind}`);
    const ontoggle = () => details.childElementCount === 1 && details.append(jsonBlock(value));
    const head = h("summary", {}, title, state, h("time", {}, duration(at)));
    const details = h("details", { ontoggle, open: request ? "" : undefined }, head);
    element.append(details);
  });
  return element;
}
