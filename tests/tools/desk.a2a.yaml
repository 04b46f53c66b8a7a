name: Help Desk
description: Opens, finds and sums up support tickets.
version: 1.4.0

securitySchemes:
  apiKey:
    apiKeySecurityScheme: {location: header, name: X-API-Key}
securityRequirements:
  - schemes: {apiKey: {}}

skills:
  - id: open
    name: Open a ticket
    description: Files a ticket and routes it to a team. It asks for the `priority` first.
    tags: [tickets]
    input:
      type: object
      required: [subject, customer]
      properties:
        subject: {type: string, minLength: 3, description: One line that says what is wrong.}
        customer:
          type: object
          required: [name]
          properties:
            name: {type: string}
            seats: {type: integer, minimum: 1}
        labels: {type: array, items: {type: string}}
    asks:
      priority: {$ref: "#/$defs/Priority"}
    stream:
      type: string
      examples: [Found no open duplicate., Routed to the billing team.]
    output:
      type: object
      required: [id, priority, subject]
      properties:
        id: {type: string, pattern: "^T-[0-9]{4}$"}
        priority: {$ref: "#/$defs/Priority"}
        subject: {type: string}
        customer: {type: object}
        labels: {type: array, items: {type: string}}

  - id: status
    name: Look up a ticket
    input: {type: string, examples: [T-0001, T-0002]}
    output: {enum: [open, closed, lost], examples: [open, closed]}

  - id: schedule
    name: Schedule a visit
    asks:
      slot:
        type: object
        required: [day, hours]
        properties: {day: {type: string, format: date}, hours: {type: integer}}
      crew: {type: array, items: {type: object}}
    output:
      type: object
      required: [slot, crew]
      properties: {slot: {type: object}, crew: {type: array}}

  - id: scan
    name: Scan a receipt
    input: {type: string}
    inputFiles: [image/*]
    inputMetadata:
      type: object
      additionalProperties: false
      required: [priority]
      properties: {priority: {$ref: "#/$defs/Priority"}}
    output: {type: string, examples: [Filed.]}
    outputFiles: [application/pdf]
    outputMetadata:
      type: object
      required: [pages]
      properties: {pages: {const: 1}}

  - id: purge
    name: Purge old tickets
    extendedOnly: true
    output: {type: integer}

  - id: advise
    name: Ask for advice
    description: Answers questions in plain words.

$defs:
  Priority:
    description: How urgent is it?
    enum: [low, normal, high]
