// The JSON formats that evenkeel stores. A change to one needs a new version and a migration.
import { type Static, Type } from "@sinclair/typebox";

const Version = Type.Literal(1);
const Path = Type.String({ pattern: "^/" });
const Host = Type.Union([Type.Literal("omp"), Type.Literal("pi")]);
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
  host: Host,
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

const Spending = { tokens: Type.Number(), cost: Type.Number() };

/** panels/<id>/runs/<task>.json: a member's last message so far, written by the member itself. */
export const Report = Type.Object({
  version: Version,
  text: Type.String(),
  finished: Type.Boolean(),
  ending: Type.Optional(Type.String()),
  /** The models that the host asked, and the ids that their providers answered with. */
  asked: Type.Array(Type.String()),
  served: Type.Array(Type.String()),
  ...Spending,
});
export type Report = Static<typeof Report>;

const Seating = Type.Object({ host: Host, model: Type.String(), effort: Type.Optional(Type.String()) });
export type Seating = Static<typeof Seating>;

const Member = Type.Object({
  seat: Seating,
  /** What the judge knows an analyst's report as. */
  label: Type.Optional(Type.String()),
  runs: Type.Integer(),
  /** By the runs before this one. */
  spent: Type.Object(Spending),
  run: Type.Optional(Type.Object({ task: Type.String(), owner: Owner, deadline: EpochMs })),
  result: Type.Optional(
    Type.Object({
      report: Type.Union([
        Type.Literal("finished"),
        Type.Literal("unfinished"),
        Type.Literal("accepted"),
        Type.Literal("none"),
      ]),
      why: Type.Optional(Type.String()),
      served: Type.Array(Type.String()),
      ...Spending,
    }),
  ),
});
export type Member = Static<typeof Member>;

/** panels/<id>/record.json */
export const Panel = Type.Object({
  version: Version,
  id: Type.String(),
  form: Type.Union([Type.Literal("panel"), Type.Literal("single-analyst review")]),
  created: Type.String(),
  cwd: Path,
  policy: Type.Optional(Path),
  shell: Type.Boolean(),
  deadlineSeconds: Type.Number(),
  cancelled: Type.Boolean(),
  /** A process that will start the next member when it is due. */
  driver: Type.Optional(Owner),
  members: Type.Object({ analyst_a: Member, analyst_b: Type.Optional(Member), judge: Member }),
});
export type Panel = Static<typeof Panel>;

/** policy-cache.json, which may be deleted at any time. */
export const PolicyCache = Type.Object({ version: Version, text: Type.String(), data: Type.Unknown() });
export type PolicyCache = Static<typeof PolicyCache>;
