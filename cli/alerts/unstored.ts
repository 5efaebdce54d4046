// Which alerts have been sent while their task's state could not be written. The marks lie outside the state folder.
import { createHash } from "node:crypto";
import { mkdirSync, rmdirSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt } from "../../shared/state/read.ts";
import type { IncidentAlert } from "../../shared/task/raise.ts";

function markOf({ identity }: IncidentAlert): string {
  const digest = createHash("sha256").update(identity).digest("hex").slice(0, 32);
  return join(process.env.XDG_RUNTIME_DIR || tmpdir(), `evenkeel-told-${digest}`);
}

/** Another user's mark in a shared folder must not silence an alert. */
export function isMarked(alert: IncidentAlert): boolean {
  return attempt(() => statSync(markOf(alert), { throwIfNoEntry: false })?.uid === process.getuid?.()) ?? false;
}

/** Returns false if it was marked already. Where no mark can be made, it is better to tell twice than never. */
export function mark(alert: IncidentAlert): boolean {
  return attempt(() => [mkdirSync(markOf(alert), 0o700)]) !== undefined || !isMarked(alert);
}

export function unmark(alert: IncidentAlert): void {
  attempt(() => rmdirSync(markOf(alert)));
}
