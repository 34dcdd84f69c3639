swagger: 2.0
info: {title: Lock, version: "1"}
paths:
  /passages:
    post:
      operationId: book-passage
      parameters:
        - {name: passage, in: body, required: true, schema: {$ref: "#/definitions/Passage"}}
        - {name: gates, in: query, type: array, items: {type: string, enum: [east, west]}, collectionFormat: pipes}
      responses:
        200: {description: The queue., schema: {type: array, items: {$ref: "#/definitions/Passage"}}}
    put:
      operationId: uploadPermit
      consumes: [multipart/form-data]
      parameters:
        - {name: scan, in: formData, type: file, required: true}
        - {name: pages, in: formData, type: integer, maximum: 9, exclusiveMaximum: true}
      responses:
        204: {description: Stored.}
definitions:
  Passage:
    type: object
    discriminator: kind
    required: [kind]
    properties:
      kind: {type: string}
      pilot: {type: string, x-nullable: true}
