// What a reading says now. Pure.
import { sameName } from "../models.ts";
import type { Reading, Window } from "../state/quota.ts";
import { HOUR_MS } from "../text/time.ts";

/** Others may have used the account since, or its provider may have reset it early. */
const OLDEST_MS = 24 * HOUR_MS;
const CLOCK_SLACK_MS = 60_000;

export function isCurrent({ at, resetAt, lengthMs }: Window, now: number): boolean {
  const end = Math.min(resetAt ?? at + (lengthMs ?? HOUR_MS), at + OLDEST_MS);
  return now < end && now > at - CLOCK_SLACK_MS;
}

function appliesTo(model: string, part: { model?: string }): boolean {
  return part.model === undefined || sameName(part.model, model);
}

export function windowsFor(model: string, reading: Reading | undefined, now: number): Window[] {
  return reading?.windows.filter((window) => appliesTo(model, window) && isCurrent(window, now)) ?? [];
}

export function overageFor(model: string, reading: Reading | undefined, now: number): Reading["overage"] {
  const { overage } = reading ?? {};
  return overage && appliesTo(model, overage) && now < Math.min(overage.until, overage.at + OLDEST_MS)
    ? overage
    : undefined;
}

/** Such as "5h" or "7d", so that one window has one name, whoever reports it. */
export function nameOfLength(lengthMs: number): string {
  const hours = Math.round(lengthMs / HOUR_MS);
  if (hours === 0) return `${Math.round(lengthMs / 60_000)}m`;
  return hours % 24 === 0 ? `${hours / 24}d` : `${hours}h`;
}

/** A week or a month, as against five hours or a day. */
export function isLong({ lengthMs = 0 }: Window): boolean {
  return lengthMs > 48 * HOUR_MS;
}

/** A limit for each minute says nothing of the night. */
export function isLasting({ lengthMs }: Window): boolean {
  return lengthMs !== undefined && lengthMs >= HOUR_MS;
}

/** How much of a window's time is still to run. */
export function timeLeft({ resetAt, lengthMs = 1 }: Window, now: number): number {
  return resetAt === undefined ? 1 : Math.min(1, (resetAt - now) / lengthMs);
}

/** What one reply, or one of omp's reports, says of an account. */
export interface News {
  windows: Window[];
  /** Undefined if it does not say whether it is billed. */
  isOverage?: boolean;
}

function overageAfter(
  before: Reading["overage"],
  news: News,
  model: string | undefined,
  now: number,
): Reading["overage"] {
  if (news.isOverage === undefined) return before;
  if (!news.isOverage) return before?.model && !sameName(before.model, model ?? "") ? before : undefined;
  const full = news.windows.filter((window) => window.used === 1 && isLasting(window));
  const isOneModels = full.length > 0 && full.every((window) => window.model);
  const until = Math.max(0, ...full.map(({ resetAt = 0 }) => resetAt)) || now + HOUR_MS;
  return { at: now, until, model: isOneModels ? model : undefined };
}

/** A window that the news does not name stays as it was, and so does one that was read later. */
export function withNews(before: Reading, news: News, model: string | undefined, now: number): Reading {
  const all = [...news.windows, ...before.windows].filter((window) => isCurrent(window, now));
  const byName = Map.groupBy(
    all.toSorted((a, b) => b.at - a.at),
    (window) => `${window.name} ${window.model}`,
  );
  const windows = [...byName.values()].flatMap(([newest]) => newest ?? []);
  return { ...before, windows, overage: overageAfter(before.overage, news, model, now), at: now };
}
