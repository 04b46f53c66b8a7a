# The contract. After changing it, run `a2a-codegen generate` and let the type checker guide you.
name: "sample-name"
description: Echoes text, and greets people in their language.
version: 0.1.0

skills:
  # With no schema, a skill is served by the plain message handler.
  - id: echo
    description: Returns any text that it is sent.

  - id: greet
    description: Greets each person in turn, and asks for the language if none is given.
    input:
      type: object
      required: [names]
      properties:
        names: {type: array, minItems: 1, items: {type: string, minLength: 1}}
        language: {$ref: "#/$defs/Language"}
      examples:
        - {names: [World], language: en}
    asks:
      language: {$ref: "#/$defs/Language"}
    stream: {type: string}
    output:
      type: object
      required: [greeted]
      properties:
        greeted: {type: integer, description: How many people were greeted.}

$defs:
  Language:
    enum: [en, zh]
