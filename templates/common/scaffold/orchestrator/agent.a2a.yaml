# The contract. After changing it, run `a2a-codegen generate` and let the type checker guide you.
name: "sample-name"
description: Hands each request to the agent that fits it best.
version: 0.1.0

# Requests and results pass through, so any media type may.
defaultInputModes: ["*/*"]
defaultOutputModes: ["*/*"]

skills:
  - id: route
    description: Finds an agent for a request, and relays its progress, questions and results.
    tags: [orchestrator]
