# The contract. Generate a client in any language from it, or from the running registry's URL.
name: "sample-name"
description: Lists agents, so that they can be found by what they do.
version: 1.0.0

securitySchemes:
  apiKey:
    apiKeySecurityScheme: {location: header, name: X-API-Key}
# To let anyone search, move this into the skills `register` and `remove`.
securityRequirements:
  - schemes: {apiKey: {}}

skills:
  - id: register
    description: Lists an agent, or renews its entry. Only the caller who made an entry may.
    tags: [registry]
    timeoutSeconds: 30
    input:
      type: object
      required: [url, card]
      properties:
        url: {$ref: "#/$defs/AgentUrl"}
        card: {type: object, description: "The Agent Card, exactly as the agent serves it."}
        instance: {$ref: "#/$defs/Instance"}
        ttlSeconds:
          type: integer
          minimum: 1
          maximum: 86400
          description: How long the entry lasts unless it is renewed. A minute if left out.
      examples:
        - url: https://weather.example
          card:
            name: Weather
            description: Forecasts the weather.
            version: 1.0.0
            supportedInterfaces:
              - {url: "https://weather.example", protocolBinding: JSONRPC, protocolVersion: "1.0"}
            capabilities: {}
            defaultInputModes: [text/plain]
            defaultOutputModes: [text/plain]
            skills:
              - {id: forecast, name: Forecast, description: The weather in a city., tags: [weather]}
    output:
      type: object
      required: [ttlSeconds, warnings]
      properties:
        ttlSeconds: {type: integer, description: Renew well within this time.}
        warnings: {type: array, items: {type: string}, description: What the card should do better.}

  - id: remove
    description: Takes an agent off the list. Only the caller who made its entry may.
    tags: [registry]
    timeoutSeconds: 30
    input:
      type: object
      required: [url]
      properties:
        url: {$ref: "#/$defs/AgentUrl"}
        instance: {$ref: "#/$defs/Instance"}
      examples:
        - {url: "https://gone.example"}
    output:
      type: object
      required: [removed]
      properties:
        removed: {type: boolean, description: Whether the agent was listed and no longer is.}

  - id: search
    description: Finds the agents with a skill that meets every condition given, best first.
    tags: [registry]
    timeoutSeconds: 30
    input:
      type: object
      properties:
        text: {type: string, description: "Shares a word with the skill, and sets the order."}
        skill: {type: string, description: The skill's id.}
        tag: {type: string, description: One of the skill's tags.}
        inputMode: {type: string, description: A media type that the skill takes.}
        outputMode: {type: string, description: A media type that the skill gives.}
        capability: {type: string, description: "A capability such as `streaming`, or an extension's URI."}
        limit: {type: integer, minimum: 1, maximum: 100, description: 20 if left out.}
        includeCards: {type: boolean, description: Whether to return each agent's card.}
      examples:
        - {text: weather}
    output:
      type: object
      required: [agents]
      properties:
        agents: {type: array, items: {$ref: "#/$defs/Listing"}}

$defs:
  AgentUrl:
    description: The agent's base URL, below which its card is served.
    type: string
    maxLength: 1000
  Instance:
    description: Tells apart the replicas behind one URL. The entry lasts as long as any of them.
    type: string
    pattern: "^[A-Za-z0-9._-]{1,64}$"
  Listing:
    type: object
    required: [url, name, skills]
    properties:
      url: {type: string}
      name: {type: string}
      skills: {type: array, items: {type: string}, description: "The ids of the skills found, best first."}
      card: {type: object}
