// Every schema check. The build replaces this module with their generated code, so no start pays for TypeBox.
import type { Static, TSchema } from "@sinclair/typebox";
import { TypeCompiler } from "@sinclair/typebox/compiler";
import { PolicyFile } from "./policy/schema.ts";
import { Cooldown, Panel, Pointer, PolicyCache, Report, StandIn } from "./stored.ts";

function compile<Schema extends TSchema>(schema: Schema): (value: unknown) => value is Static<Schema> {
  const compiled = TypeCompiler.Compile(schema);
  return Object.assign((value: unknown): value is Static<Schema> => compiled.Check(value), { code: compiled.Code() });
}

export const isPolicyFile = compile(PolicyFile);
export const isCooldown = compile(Cooldown);
export const isStandIn = compile(StandIn);
export const isPointer = compile(Pointer);
export const isPanel = compile(Panel);
export const isReport = compile(Report);
export const isPolicyCache = compile(PolicyCache);
