/**
 * Matches, in linear time, the patterns on which a `RegExp` could backtrack for ever.
 *
 * The generator compiles each to an automaton. One pass over the text for each lookaround marks the
 * positions at which that holds, and the last pass looks for the pattern itself.
 */

const ACCEPT = 0;
const CHARACTER = 1;
const FORK = 2;
const IF_MARKED = 3;
const AT_START = 1;
const AT_END = 2;
const FIRST_PASS = 4;
const CODE_POINTS = 0x110000;
const CACHED_STEPS = 2048;

/** A `RegExp`, or an automaton. */
export interface Pattern {
  readonly source: string;
  test(text: string): boolean;
}

type Compiled = [
  classes: number[][],
  nodes: [kind: number, argument: number, next: number][],
  passes: [start: number, backward: boolean][],
];

/** The nodes that are alive after a character, and whether a match ended before it. */
interface State {
  nodes: number[];
  hasMatched: boolean;
  steps: Map<number, State>;
}

const automata = new Map<string, Pattern>();

/** The pattern that the generator compiled from `source`. */
export function automaton(source: string, compiled: string): Pattern {
  const found = automata.get(compiled) ?? new Automaton(source, JSON.parse(compiled));
  automata.set(compiled, found);
  return found;
}

class Automaton implements Pattern {
  readonly #states = new Map<string, State>();
  #cachedSteps = 0;

  constructor(
    readonly source: string,
    private readonly compiled: Compiled,
  ) {}

  test(text: string): boolean {
    const [, , passes] = this.compiled;
    const marks = new Int32Array(text.length + 1);
    marks[0] = AT_START;
    marks[text.length] = text ? AT_END : AT_START | AT_END;
    for (const [index, [start, backward]] of passes.entries()) {
      let state = this.#state(start, [], false);
      for (let at = backward ? text.length : 0; at >= 0 && at <= text.length; ) {
        const character = backward ? codePointBefore(text, at) : (text.codePointAt(at) ?? 0);
        const here = marks[at] ?? 0;
        state =
          state.steps.get(here * CODE_POINTS + character) ??
          this.#step(start, state, here, character);
        if (state.hasMatched) {
          if (index === passes.length - 1) return true;
          marks[at] = here | (FIRST_PASS << index);
        }
        at += (character > 0xffff ? 2 : 1) * (backward ? -1 : 1);
      }
    }
    return false;
  }

  #step(start: number, from: State, marks: number, character: number): State {
    const [classes, nodes] = this.compiled;
    const reached = new Set([start, ...from.nodes]);
    const advanced = new Set<number>();
    for (const node of reached) {
      const [kind, argument, next] = nodes[node] ?? [ACCEPT, 0, 0];
      if (kind === CHARACTER) {
        if (holds(classes[argument] ?? [], character)) advanced.add(next);
      } else if (kind === FORK) {
        reached.add(argument).add(next);
      } else if (kind !== ACCEPT && Boolean(marks & argument) === (kind === IF_MARKED)) {
        reached.add(next);
      }
    }
    if (++this.#cachedSteps > CACHED_STEPS) {
      this.#states.clear();
      this.#cachedSteps = 0;
    }
    const alive = [...advanced].sort((a, b) => a - b);
    const to = this.#state(start, alive, reached.has(ACCEPT));
    from.steps.set(marks * CODE_POINTS + character, to);
    return to;
  }

  #state(start: number, nodes: number[], hasMatched: boolean): State {
    const key = `${start} ${hasMatched} ${nodes}`;
    const state = this.#states.get(key) ?? { nodes, hasMatched, steps: new Map() };
    this.#states.set(key, state);
    return state;
  }
}

function codePointBefore(text: string, at: number): number {
  const pair = text.codePointAt(at - 2) ?? 0;
  return pair > 0xffff ? pair : (text.codePointAt(at - 1) ?? 0);
}

/** `edges` are the code points at which a class starts and stops, by turns. */
function holds(edges: number[], character: number): boolean {
  return edges.findIndex((edge) => edge > character) % 2 === 1;
}
