openapi: 3.0.3
info: {title: Tides, version: "1"}
paths:
  /tides: {$ref: paths/tides.yaml}
components:
  schemas: {$ref: schemas/index.yaml}
