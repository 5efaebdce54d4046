// panels/<id>/runs/<task>.json: a panel member's last message so far, written by the member itself.
import { type Static, Type } from "sinclair-typebox";
import { readJson } from "./read.ts";
import { compile, Version } from "./schema.ts";
import { writeJson } from "./write.ts";

export const Report = Type.Object({
  version: Version,
  text: Type.String(),
  finished: Type.Boolean(),
  ending: Type.Optional(Type.String()),
  /** The models that the host asked, and the ids that their providers answered with. */
  asked: Type.Array(Type.String()),
  served: Type.Array(Type.String()),
  /** One of those ids that is known to be another model. */
  stranger: Type.Optional(Type.String()),
  tokens: Type.Number(),
  cost: Type.Number(),
});
export type Report = Static<typeof Report>;
export const isReport = compile(Report);

export function readReport(file: string): Report | undefined {
  return readJson(file, isReport);
}

export function writeReport(file: string, report: Report): void {
  writeJson(file, report);
}
