// launches/<task>/: how a task was launched, which is all that decides what a restart runs. `stdin` is what was piped
// to it. Both are as private as the session file, which holds the same prompts.
import { existsSync } from "node:fs";
import { type Static, Type } from "sinclair-typebox";
import { launchPath } from "../state/paths.ts";
import { type Pointer, validPointer } from "../state/pointer.ts";
import { READ_NO_LINK, readJson } from "../state/read.ts";
import { compile, HostId, Path, Version } from "../state/schema.ts";
import { writeJson } from "../state/write.ts";

const NamedFile = Type.Object({ option: Type.String(), path: Path });
export type NamedFile = Static<typeof NamedFile>;

const Launch = Type.Object({
  version: Version,
  host: HostId,
  /** The host's path, if it is not the one on PATH. */
  program: Type.Optional(Path),
  cwd: Path,
  /** The host's arguments, prompts included and credentials left out. */
  args: Type.Array(Type.String()),
  /** The options that were left out. */
  dropped: Type.Array(Type.String()),
  files: Type.Array(NamedFile),
  /** `lost`: something may have been piped to it that is not stored. */
  stdin: Type.Union([Type.Literal("none"), Type.Literal("stored"), Type.Literal("lost")]),
  /** How many prompts the session had before those in `args`. */
  earlierPrompts: Type.Integer({ minimum: 0 }),
  /** The session that those were counted in. The first launch comes before its session. */
  sessionId: Type.Optional(Type.String()),
  /** The variables that choose the host's configuration. */
  env: Type.Record(Type.String(), Type.String()),
  policy: Type.Optional(Path),
  recordFile: Type.Optional(Path),
});
export type Launch = Static<typeof Launch>;
export const isLaunch = compile(Launch);

/** Earlier releases kept a launch's options in the pointer, and none of its prompts. */
export function launchIn(pointer: Pointer): Launch {
  const { host, program, cwd, args, dropped = [], env = {}, policy, recordFile } = pointer;
  return {
    version: 1,
    host,
    program,
    cwd,
    args,
    dropped,
    files: [],
    stdin: "lost",
    earlierPrompts: 0,
    env,
    policy,
    recordFile,
  };
}

export function readLaunch(task: string): Launch | undefined {
  const stored = readJson(launchPath(task, "launch.json"), isLaunch, READ_NO_LINK);
  if (stored || existsSync(launchPath(task, "launch.json"))) return stored;
  const pointer = validPointer(task);
  return pointer && !pointer.hasLaunch ? launchIn(pointer) : undefined;
}

export function writeLaunch(task: string, launch: Launch): void {
  writeJson(launchPath(task, "launch.json"), launch, { durable: true });
}
