// evenkeel send-alerts: empties the queue. One process does so at a time, so that it can gather a burst into few alerts.
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Alert, noteDelivery, queuedAlerts } from "../../shared/state/alerts.ts";
import { readLock, releaseLock, takeLock } from "../../shared/state/lock.ts";
import { statePath } from "../../shared/state/paths.ts";
import { isAlive, thisProcess } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import { deliver } from "./deliver.ts";

const WINDOW_MS = 60_000;
/** For one cause in one window. The rest go out together when the window has passed. */
const MOST_SENT = 3;
const LOOK_MS = 250;

/** Each of a cause's few slots is a lock that says when it was last used. */
function claimSlot(cause: string, now: number): boolean {
  const slots = Array.from({ length: MOST_SENT }, (_, slot) =>
    readLock(statePath("alerts", "slots", `${cause}-${slot}`)),
  );
  return slots.some((slot) => Math.abs(now - slot.since) >= WINDOW_MS && takeLock(slot, thisProcess(), now));
}

async function send(alerts: ReturnType<typeof queuedAlerts>): Promise<void> {
  const error = await deliver(alerts[0]?.command ?? [], alerts);
  for (const { task, file } of alerts) {
    attempt(() => noteDelivery(task, error));
    rmSync(file, { force: true });
  }
}

async function drain(): Promise<void> {
  for (let queued = queuedAlerts(); queued.length > 0; queued = queuedAlerts()) {
    const causeOf = ({ event, facts }: Alert): string => `${event}-${facts.kind ?? ""}`.replace(/\W/g, "-");
    const groups = new Map<string, typeof queued>();
    for (const alert of queued) {
      const key = JSON.stringify([causeOf(alert), alert.command]);
      const group = groups.get(key) ?? [];
      group.push(alert);
      groups.set(key, group);
    }
    const due = [...groups.values()].filter(([first]) => first && claimSlot(causeOf(first), Date.now()));
    await Promise.all([...due.map(send), sleep(LOOK_MS)]);
  }
}

export default async function sendAlerts(): Promise<number> {
  // An alert may be queued between the last look and the release, by a process whose own sender then gives way.
  while (queuedAlerts().length > 0) {
    const seen = readLock(statePath("alerts", "sender"));
    const lock = !isAlive(seen.holder) && takeLock(seen, thisProcess());
    if (!lock) break;
    await drain();
    releaseLock(lock);
  }
  return 0;
}
