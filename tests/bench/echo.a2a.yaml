name: Echo
description: Returns what it is sent.
version: 1.0.0

skills:
  - id: order
    input: {$ref: "#/$defs/Order"}
    output: {$ref: "#/$defs/Order"}

$defs:
  Order:
    type: object
    required: [customer, currency, lines]
    properties:
      customer: {type: string, minLength: 1}
      currency: {enum: [CNY, EUR, USD]}
      lines:
        type: array
        minItems: 1
        items:
          type: object
          required: [sku, quantity]
          properties:
            sku: {type: string, pattern: "^[A-Z]{3}-[0-9]{4}$"}
            quantity: {type: integer, minimum: 1}
