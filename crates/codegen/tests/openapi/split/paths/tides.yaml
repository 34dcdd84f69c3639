get:
  operationId: getTides
  parameters:
    - $ref: ../day.yaml
  responses:
    "200":
      description: The tides of a day.
      content:
        application/json:
          schema:
            type: object
            properties:
              tides: {type: array, items: {$ref: ../schemas/Tide.yaml}}
              unit: {$ref: "../schemas/units.yaml#/Unit"}
