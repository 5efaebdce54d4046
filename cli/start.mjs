#!/usr/bin/env node
// Starts the `evenkeel` command. Compiling it is a third of a short command's time, so Node keeps the result.
// That is kept beside the code: in a temp folder, whoever can write there could change what runs.
process.getBuiltinModule("node:module").enableCompileCache?.(`${import.meta.dirname}/compile-cache`);
await import(new URL("command.mjs", import.meta.url).href);

export {};
