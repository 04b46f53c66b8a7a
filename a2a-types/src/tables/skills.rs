//! The constants of typed skills.

table! {
    /// The draft Media Type Schemas, by which a media type names the schema of a part's data.
    text MEDIA_TYPES_URI = "https://a2a-protocol.org/extensions/media-type-schemas/v1";
    /// The draft Skill Invocation Hints, by which a part's media type selects a skill.
    text INVOCATION_HINTS_URI = "https://a2a-protocol.org/extensions/skill-invocation-hints/v1";
    /// The draft Structured Input, by which a question carries the schema of its answer.
    text STRUCTURED_INPUT_URI =
        "https://github.com/a2aproject/experimental-ext-structured-input/tree/main/v1";
    /// Our own extension, for what a contract says of a skill that no draft has a place for.
    text SKILL_DETAILS_URI = "urn:a2a-codegen:skill-details:v1";
    /// How a card describes Media Type Schemas.
    text MEDIA_TYPES_ABOUT = "A JSON Schema for each structured media type.";
    /// How a card describes Skill Invocation Hints.
    text INVOCATION_HINTS_ABOUT = "The media type that selects each skill.";
    /// How a card describes Structured Input.
    text STRUCTURED_INPUT_ABOUT = "Questions come with the JSON Schema of their answer.";
    /// How a card describes our own extension.
    text SKILL_DETAILS_ABOUT = "The chunks, questions and time limit of each skill.";
    /// How a card describes the extension that holds a contract's `id`.
    text AGENT_ID_ABOUT = "What identifies the agent when its name changes.";
    /// With three names of this length, a subtype stays within the 127 characters of RFC 6838.
    number MAX_LABEL_CHARS = 32;
    /// The keys that a contract's skill shares with its entry in our own extension.
    list DETAIL_KEYS = ["inputFiles", "outputFiles", "timeoutSeconds", "extendedOnly"];
    /// The keywords that a card's schemas leave out. A discriminator only repeats the tags.
    list DROPPED_KEYWORDS = ["$anchor", "$id", "$schema", "discriminator"];
    /// Each checked format, a space, and a string in that format.
    list FORMAT_EXAMPLES = [
        "date 2026-01-31",
        "date-time 2026-01-31T12:00:00Z",
        "time 12:00:00Z",
        "duration PT1H",
        "uuid 123e4567-e89b-42d3-a456-426614174000",
        "email name@example.com",
        "hostname example.com",
        "ipv4 192.0.2.1",
        "ipv6 2001:db8::1",
        "uri https://example.com/",
    ];
    /// The extensions that a typed call asks for.
    list CALL_EXTENSIONS = [MEDIA_TYPES_URI, INVOCATION_HINTS_URI, STRUCTURED_INPUT_URI];
    /// The keys under which a message's or a request's metadata names a skill. CrewAI uses the last.
    list SKILL_ID_KEYS = ["skillId", "skill_id"];
    /// The media types that a typed skill takes beside its own.
    list PLAIN_INPUT_MODES = ["application/json", "text/plain"];

    /// The search for JSON among prose stops after this many brackets.
    number MAX_SEARCHED_BRACKETS = 200_000;
    /// The answers that mean true.
    list YES = ["yes", "y", "true", "ok"];
    /// The answers that mean false.
    list NO = ["no", "n", "false"];
    /// The answers that mean null.
    list NOTHING = ["null", "none"];

    /// The length that a card's description stays within. ADK cuts it there.
    number MAX_DESCRIPTION_CHARS = 1024;
    /// The length that a refusal's list of skills stays within.
    number MAX_GUIDE_CHARS = 4000;
    /// The most that a guide quotes of a skill's or a field's description.
    number MAX_PURPOSE_CHARS = 160;
    /// The most fields, items and choices that the outline of one schema shows.
    number MAX_OUTLINE_ENTRIES = 60;
    /// How deep the outline of a schema goes.
    number MAX_OUTLINE_DEPTH = 4;
    /// The keywords that an outline shows beside a type.
    list OUTLINED_KEYWORDS = [
        "format",
        "pattern",
        "minimum",
        "exclusiveMinimum",
        "maximum",
        "exclusiveMaximum",
        "multipleOf",
        "minLength",
        "maxLength",
        "minItems",
        "maxItems",
    ];

    /// Opens the guide to an agent's skills, in its card's description and in a refusal.
    text HOW_TO_CALL = "To call a skill, send this JSON as text or data: {\"skill\": ID, \"input\": INPUT}";
    /// How an example that calls a skill begins.
    text ENVELOPE_START = "{\"skill\":";
    /// Ends a list of skills that was cut short.
    text MORE_SKILLS = "The card lists more skills.";
    /// Stands for the list of skills when the public card has none.
    text NO_PUBLIC_SKILLS = "The extended card lists the skills.";
    /// A skill's input, in a guide.
    sentence takes(outline) = " Input: {outline}";
    /// A call of a skill, in a guide.
    sentence for_example(call) = " Example: {call}";
    /// Follows a question, for a caller who reads text.
    sentence answer_with(outline) = "\nAnswer with: {outline}";
    /// Opens a question that is asked again.
    sentence unfit_answer(faults) = "That answer does not fit: {faults}.\n";

    /// Opens the refusal of a message that calls no skill.
    text NO_SKILL = "The message calls no skill of this agent.";
    /// Opens the refusal of a part whose media type no skill has.
    sentence unknown_media_type(field) = "No skill takes the media type of {field}.";
    /// Refuses an anonymous call to a skill that only the extended card shows.
    text NEEDS_AUTHENTICATION = "This skill needs authentication";
    /// The fault of a part that calls a skill, after another part did.
    text SECOND_INPUT = "is a second skill input, and a message calls one skill";
    /// The fault of a part that has a payload's media type and no data.
    text DATA_REQUIRED = "is required in a part of this media type";
    /// Refuses a file that a skill's contract does not allow.
    sentence unfit_file(media_types) = "A file of this skill must have one of these media types: {media_types}.";
    /// The fault of text from which no value can be read.
    text NO_JSON = "holds no valid JSON of the expected type";
    /// The fault of an envelope that has its input under another key.
    text NO_INPUT_KEY = "names the skill, but has no key \"input\"";
    /// The fault of text from which several values can be read.
    text SEVERAL_VALUES = "holds several JSON values, and one is expected";
}
