# The next version, which has names of the first.
type: object
required: [limits]
properties:
  limits: { $ref: "#/$defs/limits" }
  nothing: { type: object, additionalProperties: false }
  step: { $ref: "service.json#/$defs/step" }
$defs:
  limits:
    type: object
    properties:
      cores: { type: integer, minimum: 0 }
