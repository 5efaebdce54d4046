// Reads each task's state and looks at its owner, its session and its launch, for `assess` to judge.
import { existsSync } from "node:fs";
import { parseSelector, sameName } from "../../shared/models.ts";
import { type Clock, readClock } from "../../shared/state/clock.ts";
import { panelOfTask } from "../../shared/state/panel.ts";
import { isSafeName, statePath } from "../../shared/state/paths.ts";
import { type Pointer, readPointer } from "../../shared/state/pointer.ts";
import { type Presence, presences } from "../../shared/state/processes.ts";
import { listFolder } from "../../shared/state/read.ts";
import { isOutsideTimersNamespaces, timerRanAt } from "../../shared/state/timer.ts";
import { type Assessment, assess, type Observed } from "../../shared/task/assess.ts";
import { readLaunch } from "../../shared/task/launch.ts";
import { isAtCap } from "../../shared/task/limits.ts";
import { ownerPresence } from "../../shared/task/owners.ts";
import { reduce } from "../../shared/task/reduce.ts";
import { hasLeft, type TaskState } from "../../shared/task/state.ts";
import { readTaskState } from "../../shared/task/store.ts";
import { oneLine } from "../../shared/text/text.ts";
import { NOT_WRITTEN, sessionProblem } from "../sessions/inspect.ts";

export interface Query {
  task?: string;
  recordFile?: string;
  /** The supervisor's own record of the model. */
  recorded?: string;
}

export interface ObservedTask extends Assessment {
  task: string;
  /** As it was read, before the assessment added a death. */
  stored: TaskState;
  presence: Presence;
  pointer?: Pointer;
  /** What is wrong with the session, or that it is not written yet. */
  session?: string;
  panel?: string;
  obstacle?: string;
}

/** An owner that is gone may have exited in good order since its state was read, and another may have begun. */
function confirmed(
  task: string,
  stored: TaskState,
  presence: Presence,
  recordFile: string | undefined,
): { stored?: TaskState; presence: Presence } {
  if (presence !== "dead" || hasLeft(stored.owner)) return { stored, presence };
  const latest = readTaskState(task, recordFile);
  if (!latest || latest.owner.id.start === stored.owner.id.start) return { stored: latest, presence };
  return confirmed(task, latest, ownerPresence(task, latest), recordFile);
}

/** Why the timer cannot repeat a launch, and whether a person's `resume --continue` would be refused too. */
function obstaclesTo(task: string, state: TaskState, hasSession: boolean): Pick<Observed, "obstacle" | "isRefused"> {
  const refused = (obstacle: string): Pick<Observed, "obstacle" | "isRefused"> => ({ obstacle, isRefused: true });
  const launch = readLaunch(task);
  if (!launch) return refused("its launch is not stored");
  const { dropped, withheld = [], namespaces, files, cwd } = launch;
  const unstored = [...dropped, ...withheld.map((part) => `its ${part}`)];
  if (unstored.length > 0) return refused(`${unstored.join(", ")} could not be kept`);
  if (launch.stdin === "lost" && !hasSession) return refused("its prompt is not stored in full");
  const lost = state.work.is === "queued" ? (launch.queuedWith?.lost ?? []) : [];
  if (lost.length > 0) return { obstacle: `its ${lost.join(", ")} could not be kept, and must be set again` };
  const wasElsewhere = namespaces && isOutsideTimersNamespaces(namespaces);
  const { work } = state;
  return {
    obstacle: wasElsewhere
      ? "it was launched in a sandbox or a container that the timer is not in, and belongs there"
      : undefined,
    isRefused:
      wasElsewhere ||
      isAtCap(work) ||
      (work.is === "failed" && work.kind === "refused") ||
      [cwd, ...files.map(({ path }) => path)].some((path) => !existsSync(path)),
  };
}

function measuredFrom(expected: string, state: TaskState, clock: Clock): TaskState {
  const recorded = oneLine(parseSelector(expected).model);
  const { model, drift = "other" } = state.facts;
  const facts = { ...state.facts, recorded, drift: model && !sameName(model, recorded) ? drift : undefined };
  return reduce(state, { type: "facts", facts }, clock);
}

export function observeTasks({ task: named, recordFile, recorded }: Query): ObservedTask[] {
  const names = named ? [named] : listFolder(statePath("tasks")).filter(isSafeName);
  const found = names.flatMap((task) => {
    const state = readTaskState(task, recordFile);
    return state ? { task, state } : [];
  });
  const presenceAmong = presences(found.map(({ state }) => state.owner.id));
  const common = { clock: readClock(), timerRanAt: timerRanAt() };

  return found.flatMap(({ task, state: first }) => {
    const { stored, presence } = confirmed(task, first, ownerPresence(task, first, presenceAmong), recordFile);
    if (!stored) return [];
    const read = readPointer(task);
    const pointer = typeof read === "string" ? undefined : read;
    const problem =
      read !== "missing" || stored.facts.pointer ? (stored.facts.session ?? sessionProblem(task, read)) : undefined;
    const session = problem && oneLine(problem, 400);
    const panel = panelOfTask(task);
    const mayNeedRestart = presence !== "alive" && stored.work.is !== "done";
    const ofLaunch = mayNeedRestart && !panel ? obstaclesTo(task, stored, pointer !== undefined && !session) : {};
    const obstacles = panel ? { obstacle: "its panel starts it" } : ofLaunch;
    const assessment = assess(recorded ? measuredFrom(recorded, stored, common.clock) : stored, {
      ...common,
      task,
      presence,
      panel,
      sessionProblem: session === NOT_WRITTEN ? undefined : session,
      ...obstacles,
    });
    return { ...assessment, obstacle: obstacles.obstacle, task, stored, presence, pointer, session, panel };
  });
}
