{name: day, in: query, required: true, schema: {type: string, enum: [today, tomorrow]}}
