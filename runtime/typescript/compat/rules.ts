/**
 * The language that the mapping is written in.
 *
 * To *read* is to turn older or irregular JSON into 1.0. To *write* is to turn 1.0 into 0.3.
 * A key that no rule names is left alone, so `data`, `metadata` and `params` stay the user's.
 */

/** Everything in which A2A 0.3 differs from 1.0. */
export interface Mapping {
  version: string;
  cardPath: string;
  extensionsHeader: string;
  methods: readonly Method[];
  /** Keys of which an Agent Card has at least one, and other formats have none. */
  cardMarks: readonly string[];
  /** Words in a key that may hold a card's address. */
  addressWords: readonly string[];
  /** Words in a key that holds some other URL. */
  otherUrlWords: readonly string[];
  /** Names of authentication schemes that stand for no authentication. */
  anonymous: readonly string[];
  /** The rule for each type, by name. A type without one is the same in both versions. */
  types: Record<string, Rule>;
  /** What a client does to an answer that the model refuses even so. */
  repairs: Record<string, Repairs>;
}

/** The repairs of one type, which apply in the order of these fields. */
export interface Repairs {
  fixes: readonly [field: string, Fix][];
  /** With none of these, a refused value is empty or of a later kind, and is left out. */
  needs: readonly string[];
  /** Fields that are left out if they are refused. */
  expendable: readonly string[];
}

/** What is done to a field of an answer. */
export interface Fix {
  fix:
    | "type"
    | "sift"
    | "known"
    | "numbered"
    | "assume"
    | "blank"
    | "base64"
    | "prose"
    | "reply"
    | "flag"
    | "status";
  with?: string;
}

/** A JSON-RPC method of 0.3, with its 1.0 operation and the types that it exchanges. */
export interface Method {
  name: string;
  operation: string;
  request: string;
  response: string;
  /** Its name in the first generation, which is refused. */
  retired?: string;
}

export type Rule = RecordRule | UnionRule | WordsRule | BuiltinRule;

/** An object. Its fields are read in the order given, and written in reverse. */
export interface RecordRule {
  fields: readonly Field[];
  /** The value of `kind` in 0.3. */
  kind?: string;
  /** The states for which 0.3 sets `final`. */
  finalStates?: readonly unknown[];
  /** The field that a value other than an object is read as. */
  bare?: string;
  /** The field whose value 0.3 has in place of the object. */
  unwrap?: string;
  /** A list of names is read as an object in which each has this value. */
  listed?: unknown;
  /** Fields without which the object is left out, rather than spoil the document. */
  needs?: readonly string[];
  /** 1.0 holds only the first field that is present. */
  exclusive?: boolean;
  /** `data` that is no object travels in an envelope, as in the official SDKs. */
  envelope?: boolean;
}

/** A field. Its places are keys, or `parent.key`; reading also accepts snake case. */
export interface Field {
  /** Its place in 1.0. */
  name: string;
  /** Its place in 0.3, if that differs. */
  legacy?: string;
  /** Further places that it is read from. */
  also?: readonly string[];
  type?: string;
  each?: "list" | "map";
  /** A sibling whose value is read when this field is missing. */
  copy?: string;
  /** What is read when it is missing. */
  assume?: unknown;
  /** The 1.0 value that is written when it is missing, because 0.3 peers need the field. */
  fill?: unknown;
  /** 0.3 holds the opposite boolean. */
  negated?: boolean;
  /** Its 0.3 place is among the user's keys, so only text under that very key is read. */
  borrowed?: boolean;
  /** 0.3 has no place for it. */
  lost?: boolean;
}

/** A oneof. 1.0 names the arm by a key, and 0.3 by the value of a tag. */
export interface UnionRule {
  /** The keys that may hold the tag. The first is written. */
  tags: readonly [string, ...string[]];
  arms: readonly Arm[];
  /** In 1.0 the arm's fields lie beside its key, not under it. */
  flat?: boolean;
}

export interface Arm {
  /** Its key in 1.0. */
  name: string;
  type: string;
  /** The tag's values. The first is written. */
  kinds: readonly string[];
  /** Keys that give the arm away when the tag is missing, or names several arms. */
  hints?: readonly string[];
}

/** Text with several spellings. Any other text is left alone. */
export interface WordsRule {
  /** The 1.0 spelling of each word. Reading ignores case and punctuation. */
  words: Record<string, string>;
  /** 0.3 has the first word that stands for the value. */
  written?: boolean;
}

/** What a table cannot say. */
export interface BuiltinRule {
  builtin: "text" | "flag" | "first" | "time" | "version" | "taskName" | "empty";
}
