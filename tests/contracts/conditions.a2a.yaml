name: Conditions Agent
description: The keywords that no type can express, and types that leave room to grow.
version: 1.0.0
skills:
  - id: all
    input:
      type: object
      properties:
        address: {$ref: "#/$defs/Address"}
        payment: {$ref: "#/$defs/Payment"}
        patch: {$ref: "#/$defs/Patch"}
        labels: {$ref: "#/$defs/Labels"}
        lines: {$ref: "#/$defs/Lines"}
        contact: {$ref: "#/$defs/Contact"}
        switch: {$ref: "#/$defs/Switch"}
        sealed: {$ref: "#/$defs/Sealed"}
        sequence: {$ref: "#/$defs/Sequence"}
        values: {$ref: "#/$defs/Values"}
        keys: {$ref: "#/$defs/Keys"}
        guarded: {$ref: "#/$defs/Guarded"}
        many: {$ref: "#/$defs/Many"}
        growing: {$ref: "#/$defs/Growing"}
  - id: old
    deprecated: true
    input: {type: string}
$defs:
  Address:
    type: object
    required: [country]
    properties:
      country: {enum: [US, FR]}
      state: {type: string}
      zip: {type: string, maxLength: 10, description: The postal code.}
      lines: {type: [array, "null"], items: {type: string, format: street, description: A line., examples: [1 Elm St]}}
    if: {properties: {country: {const: US}}}
    then: {required: [state], properties: {county: {type: string}}}
    else: {not: {required: [state]}}
  Payment:
    type: object
    properties:
      card: {type: string}
      cvc: {type: string}
      cash: {type: boolean, default: false}
      conditions: {type: string}
    dependentRequired: {card: [cvc]}
    dependentSchemas: {cvc: {properties: {card: {minLength: 2}}}}
    not: {required: [card, cash]}
  Patch:
    type: object
    minProperties: 1
    maxProperties: 2
    propertyNames: {maxLength: 5}
    properties: {title: {type: string}, done: {type: boolean}, size: {type: integer, default: 1}}
  Labels:
    type: object
    properties: {id: {type: string}, ab: {type: number}}
    patternProperties: {"^x-": {type: integer}, "^a": {minimum: 1}}
    additionalProperties: false
  Lines:
    type: array
    items: {type: object, properties: {amount: {type: number}}}
    contains: {type: object, required: [kind], properties: {kind: {const: total}}}
    maxContains: 2
  Contact:
    type: object
    unevaluatedProperties: false
    anyOf:
      - {required: [email], properties: {email: {type: string}}}
      - {required: [phone], properties: {phone: {type: string}}}
  Switch:
    type: object
    properties: {a: {type: integer}, b: {type: integer}}
    if: {properties: {a: {const: 1}}}
    then: {required: [b]}
    unevaluatedProperties: false
  Sealed:
    allOf:
      - {allOf: [{$ref: "#/$defs/Base"}], unevaluatedProperties: {type: integer}}
      - {properties: {b: {type: number}}}
  Sequence:
    type: array
    prefixItems: [{type: string}]
    contains: {type: boolean}
    minContains: 0
    unevaluatedItems: {type: integer}
  Values:
    type: object
    properties:
      origin: {const: [0, 0]}
      shape: {enum: [a, {a: 1}, [1], null]}
      none: {enum: []}
      named: {type: [string, "null"], not: {enum: [a, null]}}
      colour: {enum: [red, a, b], not: {const: b}}
      loose: {not: {type: string}}
      onlyOne: {oneOf: [{type: [integer, "null"]}, {type: [string, "null"]}]}
      day: {type: string, not: {format: date}}
      even: {type: number, if: {type: integer}, then: {multipleOf: 2}, else: {exclusiveMaximum: 1}}
  Keys:
    type: object
    properties:
      several: {type: object, patternProperties: {"^a": {type: integer}, "b$": {maximum: 2}}}
      mixed: {type: object, patternProperties: {"^(?!b)": {type: string}}, additionalProperties: {type: integer}}
      empty: {type: object, propertyNames: false}
      either: {type: object, propertyNames: {anyOf: [{const: red}, {maxLength: 1}]}}
  Guarded:
    type: object
    properties: {slow: {type: string}}
    patternProperties: {"^([a-z]+ ?)*$": {type: string}}
    if: {required: [slow]}
    then: {properties: {slow: {pattern: "^(?!x)([a-z]+ ?)*$"}}}
  Many:
    type: object
    properties: {a: {type: integer}, b: {type: integer}, ab: {type: integer}}
    allOf:
      - anyOf: &some [{required: [a]}, {required: [b]}, {required: [ab]}]
      - anyOf: *some
      - anyOf: *some
      - oneOf: *some
  Growing:
    type: object
    properties:
      state: {type: string, x-extensible-enum: [open, closed]}
      base: {$ref: "#/$defs/Base"}
      legacy: {type: integer, deprecated: true}
      billing: {type: object, properties: {city: {type: string}}}
      shipping: {type: object, properties: {city: {type: string}}}
      event:
        x-keep-unknown-properties: true
        type: object
        properties: {id: {type: integer}, source: {type: object, properties: {name: {type: string}}}}
  Base:
    type: object
    required: [id]
    properties: {id: {type: integer}, state: {enum: ["on", "off"]}}
