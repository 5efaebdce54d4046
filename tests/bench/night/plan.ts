// What happens in a night, and when. The seed decides it, so every side meets the same night. Times are in seconds.
import * as fc from "fast-check";
import { A, B, C, HOSTS, type HostName } from "../../support/rig.ts";

/** Two plans and a metered key, all equals. */
export const PLANS = [A, B];
export const METERED = C;
export const USD_PER_REPLY = 0.125;
/** Three times what the longest task needs. */
export const MAX_USD = 12;
/** Restarts are paced as if each second were a minute. */
export const COMPRESSION = 60;
export const REPLY_SECONDS = 0.3;
export const TOOL_SECONDS = 2.5;
const REBOOT_SECONDS = 2;
const SECONDS_BETWEEN_LAUNCHES = 2;

export type Habit = "steady" | "overflows" | "backgrounds" | "asks" | "claims" | "loops" | "opens a dialog";

export interface Task {
  name: string;
  host: HostName;
  habit: Habit;
  steps: number;
  launchAt: number;
  /** Its host alone is killed, as when memory runs out. */
  killAt?: number;
}

export interface Span {
  from: number;
  to: number;
}

export interface Trouble extends Span {
  /** A limit says when it ends, and an outage does not. */
  kind: "limit" | "outage";
  models: string[];
}

export interface Night {
  tasks: Task[];
  troubles: Trouble[];
  reboot: Span;
  /** Each plan answers so many requests in a window, and then refuses until its reset. */
  windows: { seconds: number; requests: number; firstResets: number[] };
  /** For each request to the first plan in turn, a number from 0 to 1 that decides whether its stream breaks. */
  luck: number[];
  dawn: number;
}

interface Size {
  habits: Habit[];
  mostSteps: number;
}

const twice = (habits: Habit[]) => habits.flatMap((habit) => [habit, habit]);

/** Hosts take turns, so the full night has each habit on both. */
export const FULL: Size = {
  habits: [...twice(["steady", "steady", "overflows", "backgrounds", "asks", "claims", "loops"]), "opens a dialog"],
  mostSteps: 32,
};
export const SHORT: Size = {
  habits: ["backgrounds", "loops", "asks", "claims", "overflows", "steady"],
  mostSteps: 10,
};

export async function planNight({ habits, mostSteps }: Size, seed: number): Promise<Night> {
  const thousandths = await fc.sample(fc.noBias(fc.nat(999)), { seed, numRuns: 1000 });
  const luck = thousandths.map((one) => one / 1000);
  const between = (least: number, most: number) => least + luck.pop() * (most - least);

  const lastLaunch = (habits.length - 1) * SECONDS_BETWEEN_LAUNCHES;
  const length = mostSteps * (REPLY_SECONDS + TOOL_SECONDS);
  /** It begins when a task that was launched halfway through the evening has done about this share of its work. */
  function spanAt(share: number): Span {
    const from = lastLaunch / 2 + between(share, share + 0.04) * length;
    return { from, to: from + between(0.06, 0.11) * length };
  }
  const tasks = habits.map((habit, n) => ({
    name: `job-${10 + n}`,
    host: HOSTS[n % 2],
    habit,
    steps: Math.round(between(0.6, 1) * mostSteps),
    launchAt: n * SECONDS_BETWEEN_LAUNCHES,
    killAt: n % 5 === 0 ? n * SECONDS_BETWEEN_LAUNCHES + between(0.2, 0.5) * length : undefined,
  }));
  const everyModel = [...PLANS, METERED];
  const troubles: Trouble[] = [
    { kind: "limit", models: [A], ...spanAt(0) },
    { kind: "outage", models: [A], ...spanAt(0.15) },
    { kind: "limit", models: everyModel, ...spanAt(0.32) },
    { kind: "outage", models: everyModel, ...spanAt(0.52) },
  ];
  const { from } = spanAt(0.72);
  const seconds = length / 2;
  // A window is half as long as a task. Each plan holds a little less than its part of the work, so both run out.
  const requests = Math.round((0.55 * tasks.length * mostSteps) / 2 / PLANS.length);
  return {
    tasks,
    troubles,
    reboot: { from, to: from + REBOOT_SECONDS },
    windows: { seconds, requests, firstResets: PLANS.map(() => between(0.7, 1.3) * seconds) },
    luck,
    dawn: lastLaunch + 2 * length + 20,
  };
}
