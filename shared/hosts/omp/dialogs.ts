// omp has events for approvals and plan reviews, but none for the other ways in which it waits for a person.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import { attempt } from "../../state/read.ts";
import { wrapMethod } from "../patches.ts";
import type { OmpApi, OmpContext } from "../types.ts";
import { isOlderThan } from "./version.ts";

type Waits = Record<string, (...args: unknown[]) => Promise<unknown>>;

/** Before omp 19, its tools and every extension opened these through one shared `ui`. */
const SHARED_UI_DIALOGS = ["select", "confirm", "input", "editor", "custom", "askDialog"];

/** Every such wait goes through `waitForUser`, except a dialog that will time out by itself. */
function tracksWaits(session: AgentSession | undefined): boolean {
  return typeof session?.waitForUser === "function";
}

export function canWatchDialogs(omp: OmpApi, session: AgentSession | undefined): boolean {
  return tracksWaits(session) || isOlderThan(omp, "19");
}

/** Returns the functions that end the watch. */
export function watchDialogs(
  { ui, hasUI }: OmpContext,
  session: AgentSession | undefined,
  handler: (id: string, isOver: boolean) => void,
): (() => void)[] {
  const target = (tracksWaits(session) ? session : ui) as unknown as Waits;
  const names = tracksWaits(session) ? ["waitForUser"] : hasUI ? SHARED_UI_DIALOGS : [];
  let opened = 0;
  return names
    .filter((name) => typeof target[name] === "function")
    .map((name) =>
      wrapMethod(target, name, (wait) => async (...args) => {
        const id = `${++opened}`;
        attempt(() => handler(id, false));
        try {
          return await wait(...args);
        } finally {
          attempt(() => handler(id, true));
        }
      }),
    );
}
