// Records exactly which session file a task is writing, so that a resume never has to guess.
import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { defineExtension } from "../../shared/extension.ts";
import type { Context, HostName } from "../../shared/hosts/types.ts";
import { tryWrite, warnOnce } from "../../shared/notify.ts";
import { isAnotherLiveProcess, thisProcess } from "../../shared/owner.ts";
import { processState } from "../../shared/process-state.ts";
import type { Pointer } from "../../shared/stored.ts";
import { claimAssignment, LAUNCH_FLAG, launchModel } from "../../shared/task.ts";
import { keptArgs } from "./kept-args.ts";
import { validPointer } from "./pointer.ts";
import { writePointer } from "./write-pointer.ts";

/** What is fixed at launch. It outlives Pi's /new and /reload, which build the extension again. */
interface Launch extends Pick<Pointer, "args" | "program"> {
  dir?: string;
  isGuest: boolean;
  last?: Pointer;
}

function readLaunch(task: string, host: HostName): Launch {
  const args = process.argv.slice(2);
  const program = process.env.EVENKEEL_HOST_PROGRAM;
  return {
    args: keptArgs(args.slice(args.indexOf(`--${LAUNCH_FLAG}`) + 1), process.cwd()),
    program: program && basename(program) === host ? program : undefined,
    isGuest: isAnotherLiveProcess(validPointer(task)?.owner),
  };
}

export default defineExtension("session-pointer", ({ host, policy, addSection }) => {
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
    const session = { dir, file, id, cwd, model: launchModel(host.primary(ctx)), written };
    const pointer: Pointer = {
      version: 1,
      task,
      host: host.name,
      ...session,
      owner: thisProcess(),
      args,
      policy: policy.file,
      program,
      recordFile,
    };
    if (tryWrite(ctx, () => writePointer(pointer))) launch.last = pointer;
  };

  // The file appears at no fixed event, and omp's /move has none, so it is looked at on every turn.
  host.onSession(point);
  host.onRequest(point);
  host.onReply(point);
  host.onSettled(point);
  host.onExit(point);
  addSection(() => [`session: ${launch.last ? `${launch.last.file} (\`evenkeel resume ${task}\`)` : "not recorded"}`]);
});
