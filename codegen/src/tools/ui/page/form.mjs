// Edits one value of a schema, as a form or as JSON, and shows its faults where they are.

import { ask, Refusal } from "./api.mjs";
import { control, field, json } from "./controls.mjs";
import { button, fill, h, tabs } from "./dom.mjs";
import { arms, fieldsOf, flatten } from "./schema.mjs";

export function editor(root, name) {
  const schema = flatten(root, root);
  const isRecord = arms(schema, root).length === 1 && fieldsOf(schema).length > 0;
  const form = isRecord
    ? control(schema, { root, depth: 0, name, isRequired: true })
    : field({ name, schema: root, isRequired: true }, root);
  const text = json();
  text.element.setAttribute("aria-label", `${name} as JSON`);
  const general = h("p.fault.prose", { role: "alert" });
  const element = h("div.stack", {}, form.element, general);
  let current = form;
  let places = new Map();

  function clearFaults() {
    for (const fault of element.querySelectorAll(".fault")) fill(fault);
    for (const each of element.querySelectorAll("[aria-invalid]")) each.ariaInvalid = null;
  }

  function read() {
    places = new Map();
    return current.read("", places);
  }

  function set(value) {
    current.set(value);
    clearFaults();
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function showFaults(error) {
    clearFaults();
    for (const { pointer, description } of Refusal.of(error).faults) {
      const place = places.get(pointer);
      if (place) place.control.ariaInvalid = "true";
      const subject = place ? "This" : pointer;
      const text = /^(is|does|has) /.test(description)
        ? `${subject || "This"} ${description}.`
        : `${place ? "" : pointer} ${description}`;
      (place?.fault ?? general).append(`${text.trim()}\n`);
    }
    element.querySelector("[aria-invalid]")?.focus();
  }

  function switchTo(mode) {
    const next = mode === "Form" ? form : text;
    try {
      if (next !== current) next.set(read());
    } catch (error) {
      showFaults(error);
      return false;
    }
    current = next;
    fill(element, next.element, general);
    clearFaults();
    return true;
  }

  return {
    element,
    modes: tabs(`How to edit ${name}`, ["Form", "JSON"], switchTo).element,
    read,
    set,
    /** Each click fills in another example of a `{skill}`'s input, `metadata` or `question`. */
    exampleButton(which) {
      let seed = 0;
      const next = () => ask("example", { ...which, seed: seed++ }).then(set, showFaults);
      return button("quiet", "Fill in an example", next);
    },
    /** Hands the value to `send`, and shows why if that fails, unless another editor is at fault. */
    async submit(send) {
      clearFaults();
      try {
        await send(read() ?? null);
      } catch (error) {
        if (error.subject && error.subject !== name) throw error;
        showFaults(error);
      }
    },
  };
}

/** A form that Ctrl-Enter submits too, and that is not submitted twice at once. */
export function submittable(selector, onSubmit, ...children) {
  let isBusy = false;
  const onsubmit = async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    await onSubmit().finally(() => {
      isBusy = false;
    });
  };
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    element.requestSubmit();
  };
  const element = h(selector, { onsubmit, onkeydown, novalidate: "" }, ...children);
  return element;
}
