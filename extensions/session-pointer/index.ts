// Records exactly which session file a task is writing, so that a resume never has to guess.
import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { liveModel, newestFirst } from "../../shared/hosts/branch.ts";
import { namedModel } from "../../shared/hosts/launch-line.ts";
import { tryWrite, warnOnce } from "../../shared/hosts/notify.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { sameName } from "../../shared/models.ts";
import { processState } from "../../shared/process-state.ts";
import { isLaunched, refuseLaunch } from "../../shared/session/claim.ts";
import { defineExtension } from "../../shared/session/extension.ts";
import { markLastResult } from "../../shared/state/last-result.ts";
import { type Pointer, validPointer, writePointer } from "../../shared/state/pointer.ts";
import { isAnotherLiveProcess, thisProcess } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import { claimAssignment } from "../../shared/task/assignment.ts";
import { readLaunch, writeLaunch } from "../../shared/task/launch.ts";
import { readTaskState } from "../../shared/task/store.ts";
import { joinedLaunch, ownLaunch } from "./own-launch.ts";
import { sendQueuedPrompts } from "./queued-prompts.ts";

/** A tool result that is further back than this has been marked at an earlier request. */
const RECENT_ENTRIES = 20;

/** What this process is to its task. It outlives Pi's /new and /reload. */
type Role = { is: "undecided" } | { is: "not the owner" } | { is: "owner"; dir?: string; saved?: Pointer };

/** Both hosts match `--model` loosely: with the recorded model gone, they would carry on with its "-mini". */
function refuseLookalike(task: string, live: string | undefined): void {
  const { model, written } = validPointer(task) ?? {};
  if (!live || !model || !written || !sameName(namedModel() ?? "", model) || sameName(live, model)) return;
  refuseLaunch(
    task,
    `the host no longer has ${model}, and would use ${live} instead. Choose one with \`evenkeel resume ${task} -- --model <provider/id>\`.`,
  );
}

/** Whether a launcher has started this process, and so has stored its launch. One of `resume --print` has none. */
function hasLauncher(task: string): boolean {
  const owner = isLaunched(task) ? readTaskState(task)?.owner : undefined;
  return owner !== undefined && (owner.launcher !== undefined || owner.id.pid === process.pid);
}

function markNewestResult(task: string, { sessionManager }: Context): void {
  let looked = 0;
  for (const { id, message } of newestFirst(sessionManager)) {
    const isResult = message?.role === "toolResult";
    if (isResult) markLastResult(task, sessionManager.getSessionId(), id);
    if (isResult || ++looked === RECENT_ENTRIES) return;
  }
}

export default defineExtension("session-pointer", (setup) => {
  const { host, sessionModel, sections } = setup;
  const self = processState<{ role: Role }>("pointer", () => ({ role: { is: "undecided" } }));
  let isOpen = false;

  function storeLaunch(task: string, ctx: Context): void {
    const isReopened = claimAssignment().reopened !== undefined || isLaunched(task);
    const earlier = readLaunch(task);
    if (!isReopened) writeLaunch(task, ownLaunch(setup, ctx));
    else if (earlier) writeLaunch(task, joinedLaunch(earlier, setup, ctx));
  }

  function decideRole(task: string, ctx: Context): Role {
    refuseLookalike(task, liveModel(ctx));
    if (isAnotherLiveProcess(validPointer(task)?.owner)) return { is: "not the owner" };
    const { reopened } = claimAssignment();
    if (!hasLauncher(task)) tryWrite(ctx, () => storeLaunch(task, ctx));
    return { is: "owner", dir: reopened?.dir };
  }

  function point(ctx: Context): void {
    const { task } = claimAssignment();
    const { role } = self;
    const { sessionManager } = ctx;
    const path = sessionManager.getSessionFile();
    if (!isOpen || !task || role.is !== "owner" || !path) return;
    const file = resolve(path);
    role.dir ??= dirname(file);
    const wasWritten = role.saved?.file === file && role.saved.written;
    const pointer: Pointer = {
      version: 1,
      task,
      host: host.name,
      dir: role.dir,
      file,
      id: sessionManager.getSessionId(),
      cwd: resolve(sessionManager.getCwd()),
      model: sessionModel.current().primary,
      written: wasWritten || Boolean(attempt(() => statSync(file, { throwIfNoEntry: false })?.size)),
      owner: thisProcess(),
      valuedOptions: host.valuedOptions(),
      hasLaunch: true,
      args: [],
    };
    if (JSON.stringify(pointer) === JSON.stringify(role.saved)) return;
    if (tryWrite(ctx, () => writePointer(pointer))) role.saved = pointer;
  }

  function pointAndMark(ctx: Context): void {
    const { task } = claimAssignment();
    point(ctx);
    if (task && self.role.is === "owner") attempt(() => markNewestResult(task, ctx));
  }

  host.onSession((ctx) => {
    const { task } = claimAssignment();
    if (!task) return;
    if (self.role.is === "undecided") self.role = decideRole(task, ctx);
    if (self.role.is === "owner") sendQueuedPrompts(host, task, ctx);
    else warnOnce(ctx, `another live process owns task ${task}, so this session has no pointer.`);
    isOpen = true;
    point(ctx);
  });
  sessionModel.subscribe((ctx, { type, by }) => type === "switched" && by === "user" && point(ctx));
  // The file appears at no fixed event, and omp's /move has none, so it is looked at on every turn.
  host.onRequest((ctx) => {
    if (self.role.is === "owner" && !self.role.saved?.written) host.persist(ctx);
    pointAndMark(ctx);
  });
  host.onReply(point);
  host.onSettled(point);
  host.onExit(pointAndMark);
  sections.push(() => {
    const { task } = claimAssignment();
    const saved = self.role.is === "owner" ? self.role.saved : undefined;
    return task ? [`session: ${saved ? `${saved.file} (\`evenkeel resume ${task}\`)` : "not recorded"}`] : [];
  });
});
