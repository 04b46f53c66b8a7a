name: greeter
description: Greets people.
version: 1.0.0
skills:
  - id: script
    description: Does what its text says.
  - id: greet
    description: Greets each person, and asks in which language.
    input:
      type: object
      required: [names]
      properties:
        names: {type: array, items: {type: string, pattern: "^[A-Z][a-z]+$"}}
    asks:
      language: {enum: [en, zh]}
    stream: {type: string}
    output:
      type: object
      required: [greeted]
      properties:
        greeted: {type: integer}
