Unit: {type: string, enum: [m, ft], nullable: true}
