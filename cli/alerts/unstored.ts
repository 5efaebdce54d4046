// How far an alert has got whose task's state could not be written. These marks lie outside the state folder.
import { createHash } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isLeased, readLock, takeLease } from "../../shared/state/lock.ts";
import { attempt } from "../../shared/state/read.ts";
import { makeFolder } from "../../shared/state/write.ts";
import { type IncidentAlert, SENDER_LEASE_MS } from "../../shared/task/raise.ts";

/** It is a lease while the alert is being sent. */
function folderOf({ identity }: IncidentAlert): string {
  const digest = createHash("sha256").update(identity).digest("hex").slice(0, 32);
  return join(process.env.XDG_RUNTIME_DIR || tmpdir(), `evenkeel-alert-${digest}`);
}

export function progressOf(alert: IncidentAlert): "unsent" | "being sent" | "sent" {
  const folder = folderOf(alert);
  // Another user's mark in a shared folder must not silence an alert.
  if (attempt(() => statSync(folder, { throwIfNoEntry: false })?.uid) !== process.getuid?.()) return "unsent";
  if (existsSync(join(folder, "sent"))) return "sent";
  return isLeased(readLock(folder), SENDER_LEASE_MS) ? "being sent" : "unsent";
}

/** Returns false if another process has it. Where no mark can be made, it is better to tell twice than never. */
export function claimSending(alert: IncidentAlert): boolean {
  const seen = readLock(folderOf(alert));
  const isOurs = seen.holder?.pid === process.pid;
  if (progressOf(alert) === "sent" || (progressOf(alert) === "being sent" && !isOurs)) return false;
  return attempt(() => takeLease(seen) !== undefined) ?? true;
}

export function markSent(alert: IncidentAlert): void {
  attempt(() => makeFolder(join(folderOf(alert), "sent")));
}
