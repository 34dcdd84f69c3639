openapi: 3.0.3
info: {title: Harbour, version: "1"}
paths:
  x-internal: true
  /boats:
    get:
      operationId: listBoats
      parameters:
        - $ref: "#/components/parameters/limit"
        - {name: rig, in: query, schema: {type: string, enum: [sloop, ketch]}}
      responses:
        200:
          description: The boats.
          headers:
            X-Total: {schema: {type: integer}}
          content:
            text/csv: {schema: {type: string}}
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Boat"}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: addBoat
      requestBody: {$ref: "#/components/requestBodies/NewBoat"}
      responses:
        "201":
          description: The boat.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Boat"}}
      callbacks:
        moored:
          "{$request.query.url}":
            post:
              requestBody:
                content:
                  application/json:
                    schema: {type: object, required: [berth], properties: {berth: {type: string}}}
              responses: {"204": {description: Noted.}}
  /boats/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string, minLength: 2}}
    put:
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {name: {type: string, nullable: true}}}
      responses:
        "404":
          description: There is none.
          content:
            application/json: {schema: {type: object, properties: {id: {type: string}}}}
components:
  parameters:
    limit: {name: limit, in: query, schema: {type: integer, format: int32}}
  requestBodies:
    NewBoat:
      content:
        application/json: {schema: {$ref: "#/components/schemas/Boat"}}
  responses:
    Problem:
      description: What went wrong.
      content:
        application/problem+json:
          schema: {type: object, properties: {detail: {type: string}}}
  schemas:
    Harbour: {type: object, properties: {name: {type: string}}, x-owner: port, example: {name: Kiel}}
    ListBoatsResponse: {type: object, properties: {page: {type: integer}}}
    Boat:
      type: object
      required: [id, pin]
      properties:
        id: {type: string, readOnly: true}
        pin: {type: string, writeOnly: true}
        draught: {type: number, minimum: 0, exclusiveMinimum: true}
        flag: {type: string, enum: [de, dk], nullable: true}
        home: {$ref: "#/components/schemas/Harbour", nullable: true}
        last: {allOf: [{$ref: "#/components/schemas/Harbour"}], nullable: true}
        next: {allOf: [{$ref: "#/components/schemas/Harbour"}, {nullable: true}]}
        call: {oneOf: [{type: string, nullable: true}, {type: integer}], nullable: true}
        name: {type: string, nullable: false}
