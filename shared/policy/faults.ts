// Explains why data does not fit the policy's schema. Loaded only then, since it brings TypeBox with it.
import { KindGuard, type TSchema } from "sinclair-typebox";
import { Errors, type ValueError, type ValueErrorIterator, ValueErrorType } from "sinclair-typebox/errors";
import { suggest } from "../text/suggest.ts";
import type { Fault } from "../text/yaml-file.ts";
import { PolicyFile } from "./schema.ts";

function shown(value: unknown): string {
  if (value === undefined || value === null) return "nothing";
  if (typeof value === "object") return Array.isArray(value) ? "this list" : "this map";
  return typeof value === "string" ? JSON.stringify(value.slice(0, 80)) : String(value);
}

/** Of "one seat or a list of seats", the errors of the form that was written. */
function writtenForm({ schema, value, errors }: ValueError): ValueErrorIterator | undefined {
  if (!KindGuard.IsUnion(schema) || schema.expected) return undefined;
  return errors[schema.anyOf.findIndex((form: TSchema) => KindGuard.IsArray(form) === Array.isArray(value))];
}

function faultsOf(error: ValueError): Fault[] {
  const inner = writtenForm(error);
  if (inner) return [...inner].flatMap(faultsOf);
  if (error.type === ValueErrorType.ObjectRequiredProperty) return []; // Reported again, as a wrong value.
  const path = error.path
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const message =
    error.type === ValueErrorType.ObjectAdditionalProperties
      ? `unknown key; ${suggest(path.at(-1) ?? "", Object.keys(error.schema.properties))}`
      : `must be ${error.schema.expected}, not ${shown(error.value)}`;
  const hint = /[‘-‟«»]/.test(`${path.at(-1)}${shown(error.value)}`) ? " (it has curly quotes; use straight ones)" : "";
  return [{ path, message: message + hint }];
}

export function schemaFaults(data: unknown): Fault[] {
  return [...Errors(PolicyFile, data)].flatMap(faultsOf);
}
