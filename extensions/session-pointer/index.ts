// Records exactly which session file a task is writing, so that a resume never has to guess.
import { existsSync, writeSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { defineExtension } from "../../shared/extension.ts";
import { keptArgs, namedModel } from "../../shared/hosts/launch-line.ts";
import type { Context, HostName } from "../../shared/hosts/types.ts";
import { sameName } from "../../shared/models.ts";
import { processState } from "../../shared/process-state.ts";
import { liveModel } from "../../shared/session/branch.ts";
import { tryWrite, warnOnce } from "../../shared/session/notify.ts";
import { claimAssignment, LAUNCH_FLAG } from "../../shared/session/task.ts";
import { isAnotherLiveProcess, thisProcess } from "../../shared/state/owner.ts";
import { type Pointer, validPointer, writePointer } from "../../shared/state/pointer.ts";

/** What is fixed at launch. It outlives Pi's /new and /reload, which build the extension again. */
interface Launch extends Pick<Pointer, "args" | "program"> {
  dir?: string;
  isGuest: boolean;
  /** The recorded model, if this launch asks for it again. */
  resumesOn?: string;
  last?: Pointer;
}

function readLaunch(task: string, host: HostName): Launch {
  const args = process.argv.slice(2);
  const program = process.env.EVENKEEL_HOST_PROGRAM;
  const named = namedModel();
  const earlier = validPointer(task);
  return {
    args: keptArgs(args.slice(args.indexOf(`--${LAUNCH_FLAG}`) + 1), process.cwd()),
    program: program && basename(program) === host ? program : undefined,
    isGuest: isAnotherLiveProcess(earlier?.owner),
    resumesOn: named && earlier?.written && sameName(named, earlier.model ?? "") ? earlier.model : undefined,
  };
}

/** Both hosts match `--model` loosely: with the recorded model gone, they would carry on with its "-mini". */
function refuseLookalike(task: string, recorded: string, live: string | undefined): void {
  if (!live || sameName(live, recorded)) return;
  const wayOut = `Choose one with \`evenkeel resume ${task} -- --model <provider/id>\`.`;
  writeSync(2, `evenkeel: the host no longer has ${recorded}, and would use ${live} instead. ${wayOut}\n`);
  process.exit(3);
}

export default defineExtension("session-pointer", ({ host, owner, policy, sections }) => {
  const { task, recordFile } = claimAssignment();
  if (!task) return;
  const launch = processState("pointer", () => readLaunch(task, host.name));
  if (launch.isGuest) {
    host.onSession((ctx) => warnOnce(ctx, `another live process owns task ${task}, so this session has no pointer.`));
    return;
  }

  const point = (ctx: Context): void => {
    const { sessionManager } = ctx;
    const [path, id] = [sessionManager.getSessionFile(), sessionManager.getSessionId()];
    if (!path) return;
    const [file, cwd] = [resolve(path), resolve(sessionManager.getCwd())];
    const last =
      launch.last?.file === file && launch.last.id === id && launch.last.cwd === cwd ? launch.last : undefined;
    const written = last?.written || existsSync(file);
    if (last?.written === written) return;
    launch.dir ??= dirname(file);
    const { dir, args, program } = launch;
    const session = { dir, file, id, cwd, model: owner.current().asked, written };
    const pointer: Pointer = {
      version: 1,
      task,
      host: host.name,
      ...session,
      owner: thisProcess(),
      args,
      policy: policy.current().file,
      program,
      recordFile,
    };
    if (tryWrite(ctx, () => writePointer(pointer))) launch.last = pointer;
  };

  host.onSession((ctx) => {
    if (launch.resumesOn) refuseLookalike(task, launch.resumesOn, liveModel(ctx));
    launch.resumesOn = undefined;
  });
  // The file appears at no fixed event, and omp's /move has none, so it is looked at on every turn.
  host.onSession(point);
  host.onRequest(point);
  host.onReply(point);
  host.onSettled(point);
  host.onExit(point);
  sections.push(() => [
    `session: ${launch.last ? `${launch.last.file} (\`evenkeel resume ${task}\`)` : "not recorded"}`,
  ]);
});
