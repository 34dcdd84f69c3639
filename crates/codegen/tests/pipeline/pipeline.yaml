$schema: https://json-schema.org/draft/2020-12/schema
title: Pipeline
type: object
required: [jobs]
properties:
  jobs:
    type: object
    minProperties: 1
    patternProperties:
      "^[a-z]+$": { oneOf: [{ $ref: "#/$defs/script" }, { $ref: "#/$defs/call" }] }
    additionalProperties: false
  notify:
    anyOf:
      - { type: object, required: [address], properties: { address: { type: string }, subject: { type: string } } }
      - { type: object, required: [channel], properties: { channel: { type: string } } }
$defs:
  script:
    type: object
    required: [runner]
    additionalProperties: false
    properties:
      name: { type: string }
      runner: { type: [string, array], items: { type: string }, minItems: 1 }
      steps: { type: array, items: { type: string }, uniqueItems: true, maxItems: 3 }
      shell: { anyOf: [{ enum: [bash, zsh] }, { type: string, pattern: sh }] }
      timeout: { oneOf: [{ type: number }, { type: string, pattern: "^\\$" }] }
      retries: { oneOf: [{ $ref: "#/$defs/retries" }, { type: boolean }] }
      env: { type: [object, string], additionalProperties: { type: [string, integer] } }
      nice: { type: integer, minimum: -128, maximum: 127 }
      port: { $ref: "#/$defs/port" }
      window: { $ref: "#/$defs/window" }
  call:
    type: object
    required: [uses, version]
    additionalProperties: false
    properties:
      name: { type: string }
      uses: { type: string }
      version: { enum: [1] }
  retries: { type: integer, minimum: 1, maximum: 5 }
  port:
    { type: array, prefixItems: [{ type: integer, minimum: 0, maximum: 65535 }, { type: string }], minItems: 2, maxItems: 2 }
  window: { type: array, prefixItems: [{ type: string }, { type: boolean }], items: { type: number } }
