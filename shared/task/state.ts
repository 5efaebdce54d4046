// tasks/<task>/state.json: all that is known of a task. Only the reducer changes it, and only the store writes it.

import { type Static, Type } from "sinclair-typebox";
import type { Clock } from "../state/clock.ts";
import { Used } from "../state/history.ts";
import { compile, EpochMs, Mode, ProcessId, Version } from "../state/schema.ts";

const Failure = Type.Object({
  is: Type.Literal("failed"),
  error: Type.String(),
  kind: Type.Optional(Type.String()),
  reason: Type.Optional(Type.String()),
  /** When another try may succeed. Without it, waiting will not help. */
  retryAt: Type.Optional(EpochMs),
});
export type Failure = Static<typeof Failure>;

/** What became of the work, while none is under way. It stands until the next run, whoever opens the session. */
const Outcome = Type.Union([
  /** Nothing is owed: the last run finished, or nothing was asked. */
  Type.Object({ is: Type.Literal("done") }),
  /** A person ended the run, and left the session open. */
  Type.Object({ is: Type.Literal("aborted") }),
  Type.Object({ is: Type.Literal("stopped") }),
  /** The host went away in mid-work. `was` is the label that the task had then. */
  Type.Object({ is: Type.Literal("cut_off"), was: Type.String() }),
  Failure,
]);
export type Outcome = Static<typeof Outcome>;

/** From a launch until its first run, or until a session that only waits for a prompt is open. */
const Starting = Type.Object({
  is: Type.Literal("starting"),
  isHeadless: Type.Boolean(),
  /** It was given a prompt, so to exit with no run is a failure. */
  expectsRun: Type.Boolean(),
  isByTimer: Type.Boolean(),
  before: Type.Optional(Outcome),
});
export type Starting = Static<typeof Starting>;

const Work = Type.Union([
  Outcome,
  /** It waits for a place. It stays so if its launcher is killed. */
  Type.Object({ is: Type.Literal("queued"), next: Starting }),
  Starting,
  Type.Object({ is: Type.Literal("running") }),
  Type.Object({
    is: Type.Literal("waiting"),
    until: EpochMs,
    untilUptimeMs: Type.Number(),
    kind: Type.Optional(Type.String()),
    reason: Type.Optional(Type.String()),
  }),
  /** A headless run is over. Its outcome counts only once the host has exited with no further prompt to send. */
  Type.Object({ is: Type.Literal("exiting"), outcome: Outcome }),
  /** The agent has finished and its host has gone. The launcher runs the command of `--verify`. */
  Type.Object({ is: Type.Literal("checking") }),
]);
export type Work = Static<typeof Work>;

/** The process that holds the task, or last held it. */
const Owner = Type.Object({
  is: Type.Union([
    Type.Literal("starting"),
    Type.Literal("open"),
    /** The launcher, while it runs the check. */
    Type.Literal("checking"),
    /** It has been told to stop, and nothing that it still does counts as work. */
    Type.Literal("stopping"),
    Type.Literal("exited"),
    Type.Literal("killed"),
  ]),
  id: ProcessId,
  /** While the host starts, its launcher answers for it. */
  launcher: Type.Optional(ProcessId),
});
export type Owner = Static<typeof Owner>;

/** What a host says of its session. Most are keys of the record; docs/status.md explains them. */
const SessionFacts = Type.Object({
  host: Type.Optional(Type.String()),
  model: Type.Optional(Type.String()),
  recorded: Type.Optional(Type.String()),
  drift: Type.Optional(Type.String()),
  kind: Type.Optional(Type.String()),
  reason: Type.Optional(Type.String()),
  until: Type.Optional(Type.String()),
  notice: Type.Optional(Type.String()),
  problem: Type.Optional(Type.String()),
  session: Type.Optional(Type.String()),
  pointer: Type.Optional(Type.String()),
  cwd: Type.Optional(Type.String()),
  policy: Type.Optional(Type.String()),
  quietSeconds: Type.Number(),
});
export type SessionFacts = Static<typeof SessionFacts>;

const Check = Type.Object({
  /** Who is to run it. */
  launcher: ProcessId,
  /** Of the work as it is now. A further run clears it. */
  result: Type.Optional(Type.Union([Type.Literal("passed"), Type.Literal("failed")])),
  /** How often the agent has been given its failure. */
  sentBack: Type.Integer({ minimum: 0 }),
});

/** Over all of a task's runs. */
const Spent = Type.Object({
  usd: Type.Number(),
  /** The part of that which was billed, and not covered by a plan. */
  paidUsd: Type.Optional(Type.Number()),
  /** Without queues and waits, and without the present stretch of work. */
  workedMs: Type.Number(),
  workingSinceUptimeMs: Type.Optional(Type.Number()),
  /** What each model has done that is not in the history yet. */
  unlogged: Type.Optional(Type.Object({ sinceUptimeMs: Type.Number(), byModel: Type.Record(Type.String(), Used) })),
});
export type Spent = Static<typeof Spent>;

const TaskState = Type.Object({
  version: Version,
  work: Work,
  owner: Owner,
  /** The mode in which it last worked. */
  mode: Type.Optional(Mode),
  /** How far its last run got. A session file cannot show that background work was still awaited. */
  lastRun: Type.Optional(Type.Union([Type.Literal("unfinished"), Type.Literal("answered")])),
  /** The last tool call, if it was refused for want of an approval. */
  unapprovedTool: Type.Optional(Type.String()),
  /** When its label last changed. */
  since: EpochMs,
  progress: Type.Object({ at: EpochMs, uptimeMs: Type.Number(), activity: Type.String() }),
  isBlocked: Type.Boolean(),
  /** From a wait for the class until the next answer, across the probes in between. */
  outage: Type.Optional(
    Type.Object({
      className: Type.String(),
      sinceUptimeMs: Type.Number(),
      mayNeedPerson: Type.Boolean(),
      isAtSpendingCap: Type.Optional(Type.Boolean()),
    }),
  ),
  /** The processes of the tool calls that are in flight. */
  toolProcesses: Type.Array(ProcessId),
  facts: SessionFacts,
  check: Type.Optional(Check),
  spent: Spent,
  /** When a person last launched it, which is its place in the queue. */
  launchedAt: EpochMs,
  restarts: Type.Object({
    withoutProgress: Type.Integer({ minimum: 0 }),
    lastAt: EpochMs,
    /** Digests of the calls that have counted as progress. The same call with the same result counts once. */
    calls: Type.Array(Type.String()),
  }),
  alerts: Type.Object({
    /** Goes up when work goes on, so that the same trouble is then a new incident. */
    episode: Type.Integer(),
    /** The keys of the latest incidents that are in the history, and of those that a person was told of. */
    seen: Type.Array(Type.String()),
    told: Type.Array(Type.String()),
    /** A model that nobody chose, kept so that it is told of even if it answered only once. */
    substitute: Type.Optional(Type.String()),
    /** Why the last alert could not be sent. */
    error: Type.Optional(Type.String()),
  }),
  /** It was worked out from the record of an earlier release, whose host may still be writing that. */
  isFromRecord: Type.Optional(Type.Boolean()),
});
export type TaskState = Static<typeof TaskState>;
export const isTaskState = compile(TaskState);

/** Stands for the owner of a task that has had none, or whose owner is not known. It is never alive. */
export const NOBODY: ProcessId = { pid: 1, start: "nobody" };

/** A task before its first launch. */
export function newTask(clock: Clock): TaskState {
  return {
    version: 1,
    work: { is: "done" },
    owner: { is: "exited", id: NOBODY },
    since: clock.at,
    progress: { ...clock, activity: "starting" },
    isBlocked: false,
    toolProcesses: [],
    facts: { quietSeconds: 0 },
    spent: { usd: 0, workedMs: 0 },
    launchedAt: clock.at,
    restarts: { withoutProgress: 0, lastAt: 0, calls: [] },
    alerts: { episode: 0, seen: [], told: [] },
  };
}

export function isOutcome(work: Work): work is Outcome {
  return !["queued", "starting", "running", "waiting", "exiting", "checking"].includes(work.is);
}

export function hasLeft({ is }: Owner): boolean {
  return is === "exited" || is === "killed";
}
