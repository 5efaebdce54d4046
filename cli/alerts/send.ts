// evenkeel send-alerts: runs until no alert is due or held. One process sends at a time, so a burst becomes few alerts.
import { setTimeout as sleep } from "node:timers/promises";
import type { Alert } from "../../shared/state/alerts.ts";
import { isLeased, type Lock, readLock, releaseLock, takeLease, takeLock } from "../../shared/state/lock.ts";
import { statePath } from "../../shared/state/paths.ts";
import { thisProcess } from "../../shared/state/processes.ts";
import { attempt } from "../../shared/state/read.ts";
import { type IncidentAlert, SENDER_LEASE_MS, UNSTORED_ALERTS } from "../../shared/task/raise.ts";
import { readTaskState } from "../../shared/task/store.ts";
import { deliver } from "./deliver.ts";
import { type Pending, pendingAlerts } from "./pending.ts";
import { claimSending, markSent } from "./unstored.ts";

const WINDOW_MS = 60_000;
/** For one cause in one window. The rest go out together when the window has passed. */
const MOST_SENT = 3;
const LOOK_MS = 250;
const RENEW_MS = SENDER_LEASE_MS / 5;
/** Among many tasks a look takes longer, and the pause is this many times as long. */
const PAUSE_PER_LOOK = 20;
const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 300_000;
/** An alert whose task cannot be read again is tried for about a day. */
const MOST_UNSTORED_TRIES = 300;

/** For each group of alerts whose command has failed. */
type Retries = Map<string, { failures: number; dueAt: number }>;

function retryMs(failures: number): number {
  return Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), LONGEST_RETRY_MS);
}

function causeOf({ event, facts }: Alert): string {
  return `${event}-${facts.kind ?? ""}`.replace(/\W/g, "-");
}

function grouped<Item extends { alert: Alert }>(items: Item[]): Map<string, Item[]> {
  return Map.groupBy(items, ({ alert }) => JSON.stringify([causeOf(alert), alert.command, alert.folder]));
}

/** Each of a cause's few slots is a lock that says when it was last used. */
function claimSlot(cause: string, now: number): boolean {
  const slots = Array.from({ length: MOST_SENT }, (_, slot) =>
    readLock(statePath("alerts", "slots", `${cause}-${slot}`)),
  );
  return (
    attempt(() =>
      slots.some((slot) => Math.abs(now - slot.since) >= WINDOW_MS && takeLock(slot, thisProcess(), now)),
    ) ?? true
  );
}

async function sendGroup(key: string, group: Pending[], retries: Retries): Promise<void> {
  const alerts = group.map(({ alert }) => alert);
  const retry = retries.get(key);
  if (retry ? performance.now() < retry.dueAt : !claimSlot(causeOf(alerts[0] as Alert), Date.now())) return;
  const error = await deliver(alerts);
  const failures = (retry?.failures ?? 0) + 1;
  if (error) retries.set(key, { failures, dueAt: performance.now() + retryMs(failures) });
  else retries.delete(key);
  for (const { onSent, onFailed } of group) attempt(() => (error ? onFailed(error) : onSent()));
}

/** Stands by until the sender before this one has finished, died or frozen. */
async function waitForTurn(): Promise<Lock> {
  for (; ; await sleep(LOOK_MS)) {
    const sender = readLock(statePath("alerts", "sender"));
    const turn = !isLeased(sender, SENDER_LEASE_MS) && takeLease(sender);
    const standby = readLock(statePath("alerts", "standby"));
    if (standby.holder?.pid === process.pid) (turn ? releaseLock : takeLease)(standby);
    if (turn) return turn;
  }
}

async function sendStored(): Promise<void> {
  let turn: Lock | undefined = await waitForTurn();
  const renewing = setInterval(() => {
    turn = turn && takeLease(turn);
  }, RENEW_MS);
  const retries: Retries = new Map();
  for (;;) {
    const began = performance.now();
    const { due, hasHeld } = await pendingAlerts();
    const lookMs = performance.now() - began;
    turn = turn && takeLease(turn);
    if (!turn || (due.length === 0 && !hasHeld)) break;
    const groups = grouped(due);
    for (const key of retries.keys()) if (!groups.has(key)) retries.delete(key);
    await Promise.all([...groups].map(([key, group]) => sendGroup(key, group, retries)));
    await sleep(Math.min(Math.max(LOOK_MS, lookMs * PAUSE_PER_LOOK), SENDER_LEASE_MS));
  }
  clearInterval(renewing);
  if (turn) releaseLock(turn);
}

/** The task's state may have become writable again, and may say that a person has acted. */
function isOver({ alert, episode }: IncidentAlert): boolean {
  const state = readTaskState(alert.task);
  return state !== undefined && (state.work.is === "stopped" || state.alerts.episode > episode);
}

async function sendUnstored(handed: IncidentAlert[]): Promise<void> {
  let group = handed;
  const renew = (): void => {
    group = group.filter(claimSending);
  };
  const renewing = setInterval(renew, RENEW_MS);
  for (let failures = 1; failures <= MOST_UNSTORED_TRIES; failures++) {
    group = group.filter((one) => !isOver(one) && claimSending(one));
    if (group.length === 0 || !(await deliver(group.map(({ alert }) => alert)))) {
      for (const alert of group) markSent(alert);
      break;
    }
    await sleep(retryMs(failures));
  }
  clearInterval(renewing);
}

export default async function sendAlerts(): Promise<number> {
  const handed = process.env[UNSTORED_ALERTS];
  if (handed) await Promise.all([...grouped<IncidentAlert>(JSON.parse(handed)).values()].map(sendUnstored));
  else await sendStored();
  return 0;
}
