openapi: 3.1.0
info: {title: Search, version: "1"}
components:
  schemas:
    Query:
      type: object
      properties:
        seed: {type: integer, minimum: -9223372036854776000, maximum: 92233720368547760000, nullable: true}
        rate: {type: number, minimum: 0, exclusiveMinimum: true}
        filter: {$ref: "#/components/schemas/Filter"}
    Filter:
      $recursiveAnchor: true
      type: object
      required: [all]
      properties:
        all: {type: array, items: {oneOf: [{type: string}, {$recursiveRef: "#"}]}}
