type: object
properties:
  height: {type: number, nullable: true, minimum: 0, exclusiveMinimum: true}
