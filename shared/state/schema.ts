// What the stored formats have in common. A change to a format needs a new version and a migration.
import { type Static, type TSchema, Type } from "sinclair-typebox";
import { TypeCompiler } from "sinclair-typebox/compiler";

export const Version = Type.Literal(1);
export const Path = Type.String({ pattern: "^/" });
export const HostId = Type.Union([Type.Literal("omp"), Type.Literal("pi")]);
export const Mode = Type.Union([Type.Literal("tui"), Type.Literal("rpc"), Type.Literal("print"), Type.Literal("json")]);
export type Mode = Static<typeof Mode>;
export const EpochMs = Type.Number({ minimum: 0, maximum: 8e15 });
export const ProcessId = Type.Object({ pid: Type.Integer({ minimum: 1 }), start: Type.String() });
export type ProcessId = Static<typeof ProcessId>;

/** The build replaces each `export const isX = compile(X)` with its generated code, so no start loads TypeBox. */
export function compile<Schema extends TSchema>(schema: Schema): (value: unknown) => value is Static<Schema> {
  const compiled = TypeCompiler.Compile(schema);
  return Object.assign((value: unknown): value is Static<Schema> => compiled.Check(value), { code: compiled.Code() });
}
