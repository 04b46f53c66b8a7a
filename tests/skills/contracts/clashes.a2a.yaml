name: Skill
description: Names that the stubs, their base classes or their languages already use.
version: 1.0.0
skills:
  - {id: connect, input: {$ref: "#/$defs/SkillClient"}, output: {$ref: "#/$defs/Outcome"}}
  - {id: types, input: {$ref: "#/$defs/SkillHandlers"}, stream: {$ref: "#/$defs/Future"}}
  - {id: str, input: {$ref: "#/$defs/CARD"}, output: {$ref: "#/$defs/H"}}
  - {id: abstractmethod, input: {$ref: "#/$defs/UpContext"}}
  - {id: client, input: {type: string}, description: '*/ """ \N ``` {{ x }} ${y} "'}
  - {id: close, input: true, output: true}
  - {id: then, input: {type: string}}
  - {id: constructor, input: {type: string}}
  - {id: new, input: {type: string}}
  - {id: clone, input: {type: string}}
  - {id: into, input: {type: string}}
  - {id: self, input: {type: string}}
  - {id: async, input: {type: string}}
  - {id: skill, input: {type: string}}
  - {id: skills, input: {type: string}}
  - {id: follow-up, input: {type: string}}
  - {id: follow_up, input: {type: string}}
  - id: up
    asks:
      class: {type: string}
      __proto__: {type: string}
      id: {type: integer}
      types: {type: boolean}
      'a "#1"': {type: object, additionalProperties: {type: number}}
$defs:
  SkillClient: {type: object, properties: {a: {type: string}}}
  SkillHandlers: {type: object, properties: {b: {type: string}}}
  UpContext: {type: object, properties: {c: {type: string}}}
  Outcome: {type: object, properties: {d: {type: string}}}
  Future: {type: object, properties: {e: {type: string}}}
  CARD: {type: object, properties: {f: {type: string}}}
  H: {type: object, properties: {g: {type: string}}}
