openapi: 3.1.0
info: { title: Depot, version: "1" }
servers: [{ url: "https://depot.example.com/v2" }]
paths:
  /alerts:
    get:
      parameters: [{ name: cursor, in: query, schema: { type: string } }]
      responses:
        200:
          content:
            application/json:
              schema:
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Alert" } }
                  meta: { properties: { nextCursor: { type: string } } }
    post: &write
      parameters: [{ name: api-version, in: query, required: true, schema: { const: "7" } }]
      requestBody: &wrapped
        content:
          application/json:
            schema: { properties: { data: { $ref: "#/components/schemas/Alert" } } }
      responses: { 201: *wrapped }
  /alerts/{alertId}:
    get: { responses: { 200: *wrapped } }
    patch: *write
    delete: { responses: { 204: {} } }
  /indexes:
    post:
      requestBody:
        content:
          application/json:
            schema: { required: [uid], properties: { uid: { type: string }, primaryKey: { type: string } } }
      responses: &task
        202: { content: { application/json: { schema: { properties: { taskUid: { type: integer } } } } } }
  /indexes/{indexUid}:
    get:
      responses:
        200:
          content:
            application/json:
              schema: { properties: { uid: { type: string }, primaryKey: { type: string } } }
    delete: { responses: *task }
  /tasks/{taskUid}:
    get:
      responses:
        200:
          content:
            application/json:
              schema: { properties: { status: { enum: [enqueued, processing, succeeded, failed] } } }
  /broken/{id}:
    get: { responses: { 200: {} } }
    put: { requestBody: { content: { application/json: { schema: { $ref: "#/components/schemas/Nothing" } } } } }
    delete: {}
components:
  securitySchemes:
    key: { type: apiKey, in: header, name: X-Depot-Key }
  schemas:
    Alert:
      required: [displayName, channel]
      properties:
        id: { type: string, readOnly: true }
        displayName: { type: string, maxLength: 20 }
        level: { enum: [low, high] }
        count: { type: integer, minimum: 1 }
        note: { type: [string, "null"] }
        filter: { $ref: "#/components/schemas/Filter" }
        channel:
          discriminator: { propertyName: kind }
          oneOf:
            - required: [kind, address]
              properties: { kind: { const: mail }, address: { type: string, format: email } }
            - required: [kind, url]
              properties: { kind: { const: hook }, url: { type: string }, signingSecret: { type: string } }
    Filter:
      properties:
        field: { type: string }
        anyOf: { type: array, items: { $ref: "#/components/schemas/Filter" } }
