// panels/<id>/record.json. Whether a member is done is stored here, so retiring its task changes nothing.
import { existsSync } from "node:fs";
import { type Static, Type } from "sinclair-typebox";
import { statePath } from "./paths.ts";
import { readJson } from "./read.ts";
import { compile, EpochMs, HostId, Path, ProcessId, Version } from "./schema.ts";
import { writeJson } from "./write.ts";

const Seating = Type.Object({ host: HostId, model: Type.String(), effort: Type.Optional(Type.String()) });
export type Seating = Static<typeof Seating>;

const Member = Type.Object({
  seat: Seating,
  /** What the judge knows an analyst's report as. */
  label: Type.Optional(Type.String()),
  runs: Type.Integer(),
  /** By the runs before this one. */
  spent: Type.Object({ tokens: Type.Number(), cost: Type.Number() }),
  run: Type.Optional(Type.Object({ task: Type.String(), owner: ProcessId, deadline: EpochMs })),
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
      tokens: Type.Number(),
      cost: Type.Number(),
    }),
  ),
});
export type Member = Static<typeof Member>;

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
  driver: Type.Optional(ProcessId),
  members: Type.Object({ analyst_a: Member, analyst_b: Type.Optional(Member), judge: Member }),
});
export type Panel = Static<typeof Panel>;
export const isPanel = compile(Panel);

export function panelPath(id: string, ...parts: string[]): string {
  return statePath("panels", id, ...parts);
}

export function findPanel(id: string): Panel | undefined {
  return readJson(panelPath(id, "record.json"), isPanel);
}

export function writePanel(panel: Panel): void {
  writeJson(panelPath(panel.id, "record.json"), panel, { durable: true });
}

/** The panel that a task is a member of. */
export function panelOfTask(task: string): string | undefined {
  const id = /^panel-(.+)-(analyst_[ab]|judge)(-\d+)?$/.exec(task)?.[1];
  return id && existsSync(panelPath(id)) ? id : undefined;
}
