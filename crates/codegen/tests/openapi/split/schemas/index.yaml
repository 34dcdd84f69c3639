Tide: {$ref: Tide.yaml}
