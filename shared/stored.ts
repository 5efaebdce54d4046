// The JSON formats that evenkeel stores. A change to one needs a new version and a migration.
import { type Static, Type } from "@sinclair/typebox";

const Version = Type.Literal(1);
const Path = Type.String({ pattern: "^/" });
const EpochMs = Type.Number({ minimum: 0, maximum: 8e15 });

export const Owner = Type.Object({ pid: Type.Integer({ minimum: 1 }), start: Type.String() });
export type Owner = Static<typeof Owner>;

/** cooldowns/<model>.json */
export const Cooldown = Type.Object({
  version: Version,
  model: Type.String(),
  kind: Type.String(),
  reason: Type.String(),
  at: EpochMs,
  until: EpochMs,
  /** Whether `until` is the provider's word or our guess. */
  stated: Type.Boolean(),
  /** How many cooldowns in a row have ended in another failure. */
  repeats: Type.Integer({ minimum: 0 }),
});
export type Cooldown = Static<typeof Cooldown>;

/** The entry in a Pi session that remembers the primary while an equal stands in. */
export const StandIn = Type.Object({
  version: Version,
  primary: Type.String(),
  standIn: Type.String(),
  thinking: Type.String(),
});
export type StandIn = Static<typeof StandIn>;

/** tasks/<task>/pointer.json */
export const Pointer = Type.Object({
  version: Version,
  task: Type.String(),
  host: Type.Union([Type.Literal("omp"), Type.Literal("pi")]),
  /** The approved directory, fixed at launch. */
  dir: Path,
  file: Path,
  id: Type.String({ minLength: 1 }),
  cwd: Path,
  model: Type.Optional(Type.String()),
  /** Whether the file has ever been seen on disk, which tells "not written yet" from "lost". */
  written: Type.Boolean(),
  owner: Type.Optional(Owner),
  /** What a resume needs to launch the same way. */
  args: Type.Array(Type.String()),
  policy: Type.Optional(Path),
  program: Type.Optional(Path),
  recordFile: Type.Optional(Path),
});
export type Pointer = Static<typeof Pointer>;
