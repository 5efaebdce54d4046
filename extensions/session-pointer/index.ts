// Records exactly which session file a task is writing, and how it was launched, so that a resume never has to guess.
import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { liveModel } from "../../shared/hosts/branch.ts";
import type { Host } from "../../shared/hosts/host.ts";
import { keptOptions } from "../../shared/hosts/kept-options.ts";
import { namedModel } from "../../shared/hosts/launch-line.ts";
import { refuseToRun, tryWrite, warnOnce } from "../../shared/hosts/notify.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { sameName } from "../../shared/models.ts";
import { processState } from "../../shared/process-state.ts";
import { defineExtension } from "../../shared/session/extension.ts";
import { type Pointer, validPointer, writePointer } from "../../shared/state/pointer.ts";
import { isAnotherLiveProcess, thisProcess } from "../../shared/state/processes.ts";
import { claimAssignment, LAUNCH_FLAG } from "../../shared/task/assignment.ts";
import { listenForWake } from "./wake.ts";

/** What is fixed when the process becomes the task's. It outlives Pi's /new and /reload. */
interface Launch {
  how: Pick<Pointer, "args" | "dropped" | "mode" | "env" | "program">;
  dir?: string;
  isGuest: boolean;
  last?: Pointer;
}

function readLaunch(task: string, { profile, tookValue }: Host, ctx: Context): Launch {
  const earlier = validPointer(task);
  const isGuest = isAnotherLiveProcess(earlier?.owner);
  const { reopened } = claimAssignment();
  if (reopened) {
    const { args, dropped, mode, env, program, dir } = reopened;
    return { how: { args, dropped, mode, env, program }, dir, isGuest };
  }
  const line = process.argv.slice(2);
  const { args, dropped } = keptOptions(line.slice(line.indexOf(`--${LAUNCH_FLAG}`) + 1), profile, tookValue);
  const isResumed = earlier?.id === ctx.sessionManager.getSessionId();
  const stillDropped = isResumed
    ? (earlier.dropped ?? []).filter((flag) => !args.includes(flag) && !args.some((arg) => arg.startsWith(`${flag}=`)))
    : [];
  const { EVENKEEL_HOST_PROGRAM: program } = process.env;
  const env = Object.fromEntries(
    profile.variables.flatMap((name) => (process.env[name] ? [[name, process.env[name]]] : [])),
  );
  const how = {
    args,
    dropped: [...new Set([...stillDropped, ...dropped])],
    mode: isResumed ? earlier.mode : ctx.mode,
    env,
  };
  return { how: { ...how, program: program && basename(program) === profile.name ? program : undefined }, isGuest };
}

/** Both hosts match `--model` loosely: with the recorded model gone, they would carry on with its "-mini". */
function refuseLookalike(task: string, live: string | undefined): void {
  const { model, written } = validPointer(task) ?? {};
  if (!live || !model || !written || !sameName(namedModel() ?? "", model) || sameName(live, model)) return;
  refuseToRun(
    `the host no longer has ${model}, and would use ${live} instead. Choose one with \`evenkeel resume ${task} -- --model <provider/id>\`.`,
  );
}

export default defineExtension("session-pointer", (setup) => {
  const { host, sessionModel, policy, sections } = setup;
  const state = processState<{ launch?: Launch }>("pointer", () => ({}));
  let isOpen = false;
  /** What the host said when the pointer was last found complete. */
  let recorded: string | undefined;

  function point(ctx: Context): void {
    const { task, recordFile } = claimAssignment();
    const { launch } = state;
    const { sessionManager } = ctx;
    const path = sessionManager.getSessionFile();
    if (!isOpen || !task || !launch || launch.isGuest || !path) return;
    const id = sessionManager.getSessionId();
    const folder = sessionManager.getCwd();
    const model = sessionModel.current().primary;
    const seen = [task, path, id, folder, model, launch.how.mode, policy.current().file].join("\n");
    if (seen === recorded) return;
    const file = resolve(path);
    const cwd = resolve(folder);
    const written = (launch.last?.file === file && launch.last.written) || existsSync(file);
    launch.dir ??= dirname(file);
    const session = { dir: launch.dir, file, id, cwd, model, written };
    const pointer: Pointer = {
      version: 1,
      task,
      host: host.name,
      ...session,
      owner: thisProcess(),
      ...launch.how,
      policy: policy.current().file,
      recordFile,
    };
    const isSaved =
      JSON.stringify(pointer) === JSON.stringify(launch.last) || tryWrite(ctx, () => writePointer(pointer));
    if (isSaved) launch.last = pointer;
    recorded = isSaved && written ? seen : undefined;
  }

  host.onSession((ctx) => {
    const { task } = claimAssignment();
    if (!task) return;
    if (!state.launch) refuseLookalike(task, liveModel(ctx));
    state.launch ??= readLaunch(task, host, ctx);
    if (state.launch.isGuest) warnOnce(ctx, `another live process owns task ${task}, so this session has no pointer.`);
    else listenForWake(host, task, ctx);
    isOpen = true;
    point(ctx);
  });
  sessionModel.subscribe((ctx, { type, by }) => type === "switched" && by === "user" && point(ctx));
  // A resume that only looks at the conversation leaves the task's mode as it was.
  host.onRun(({ mode }) => {
    if (state.launch && !claimAssignment().reopened) state.launch.how.mode = mode;
  });
  // The file appears at no fixed event, and omp's /move has none, so it is looked at on every turn.
  host.onRequest((ctx) => {
    if (state.launch && !state.launch.last?.written) host.persist(ctx);
    point(ctx);
  });
  host.onReply(point);
  host.onSettled(point);
  host.onExit(point);
  sections.push(() => {
    const { task } = claimAssignment();
    return task
      ? [`session: ${state.launch?.last ? `${state.launch.last.file} (\`evenkeel resume ${task}\`)` : "not recorded"}`]
      : [];
  });
});
