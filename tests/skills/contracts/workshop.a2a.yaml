name: Workshop
description: Every way in which a typed call can go.
version: 2.0.0

securitySchemes:
  apiKey:
    apiKeySecurityScheme: {location: header, name: X-API-Key}

skills:
  - id: act
    description: Reports progress and sends the chunk 1, then ends as its input says.
    input:
      enum: [finish, fail, reject, crash, bad-output, bad-chunk, authorize, wait]
    stream: {type: integer, minimum: 0}
    output: {type: integer, minimum: 0}

  - id: order
    description: Asks twice, with a chunk in each turn. It asks again for the size 13.
    input: {type: string}
    stream: {type: string}
    asks:
      size: {type: integer, minimum: 1}
      gift wrap: {type: [boolean, "null"]}
    output: {type: string}
    inputFiles: [text/csv]
    outputFiles: [text/csv]
    inputMetadata: {type: object, properties: {desk: {type: string, default: front}}}
    outputMetadata: {type: object, required: [desk], properties: {desk: {type: string}}}

  - id: notify
    description: Has no output.
    input: {type: "null"}

  - id: stall
    description: Never ends.
    timeoutSeconds: 1
    input: {type: object}

  - id: vault
    description: Returns its caller's name.
    securityRequirements:
      - schemes: {apiKey: {}}
    input: {type: integer}
    output: {type: string}

  - id: audit
    description: Returns its caller's name.
    extendedOnly: true
    output: {type: string}

  - id: chat
    description: Untyped. It asks if the text is `ask`, hands `SKILL=TEXT` over, and else echoes.
