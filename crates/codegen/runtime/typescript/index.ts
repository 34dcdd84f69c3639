/// <reference lib="es2020" />

// What generated types are made of. A bundler keeps only the parts that they call.

export * from "./checks.js";
export * from "./choice.js";
export * from "./codec.js";
export * from "./fault.js";
export * from "./interpreter.js";
export * from "./values.js";
