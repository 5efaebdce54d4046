// Keeps this process's record on disk: at its task's place if it may, and otherwise under the session's own id.
import { rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { tryWrite, warnOnce } from "../../shared/hosts/notify.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { isSafeName, NAME_RULE, recordPath } from "../../shared/state/paths.ts";
import { isAnotherLiveProcess, thisProcess } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import { type Facts, formatFacts, formatRecord, readRecord } from "../../shared/state/record.ts";
import { keepAlarm } from "../../shared/state/task-files.ts";
import { damageIn } from "../../shared/state/transcript.ts";
import { replaceText } from "../../shared/state/write.ts";
import { claimAssignment } from "../../shared/task/assignment.ts";

export const RETRY_MS = 1000;

export interface Publisher {
  /** Chooses the file; called for each session. */
  open(ctx: Context): void;
  publish(ctx: Context, facts: Facts): void;
  /** Whether this process holds its task's record, and is no guest. */
  isTheTasks(): boolean;
  close(): void;
}

function assignedFile(ctx: Context): string | undefined {
  const { task, recordFile, badName } = claimAssignment();
  if (badName) warnOnce(ctx, `EVENKEEL_TASK=${badName} is ignored: a task's name is ${NAME_RULE}.`);
  const file = recordFile ?? (task && recordPath(task));
  const earlier = file ? readRecord(file) : undefined;
  if (!isAnotherLiveProcess(earlier?.owner)) {
    if (task) attempt(() => keepAlarm(task, earlier));
    return file;
  }
  warnOnce(ctx, `another live process owns ${file}, so this session is listed under its own id.`);
  return undefined;
}

function damageOf({ sessionManager }: Context): string | undefined {
  const file = sessionManager.getSessionFile();
  const damage = file && attempt(() => damageIn(file));
  return damage ? `${file} ${damage}` : undefined;
}

export function createPublisher(): Publisher {
  let file: string | undefined;
  let anonymous = false;
  let written = "";
  let retry: NodeJS.Timeout | undefined;
  /** A disk that was full may have lost the host's own entries too. */
  let doubted = false;

  function publish(ctx: Context, facts: Facts): void {
    clearTimeout(retry);
    const session = doubted && facts.state !== "working" ? damageOf(ctx) : undefined;
    const path = file;
    const text = formatFacts({ ...facts, session });
    if (!path || text === written) return;
    if (tryWrite(ctx, () => replaceText(path, formatRecord(text, thisProcess(), Date.now())))) written = text;
    else [doubted, retry] = [true, setTimeout(() => attempt(() => publish(ctx, facts)), RETRY_MS).unref()];
  }

  function close(): void {
    const path = file;
    if (!anonymous || !path) return;
    file = undefined;
    attempt(() => rmSync(path));
    attempt(() => rmdirSync(dirname(path)));
  }

  return {
    open(ctx) {
      if (file && !anonymous) return;
      close();
      // Once a guest, always a guest: the owner's record must outlive the owner.
      const assigned = anonymous && !claimAssignment().reopened ? undefined : assignedFile(ctx);
      const id = ctx.sessionManager.getSessionId();
      anonymous = !assigned;
      file = assigned ?? recordPath(isSafeName(id) ? id : `pid-${process.pid}`);
      written = "";
    },
    publish,
    isTheTasks: () => !anonymous,
    close,
  };
}
