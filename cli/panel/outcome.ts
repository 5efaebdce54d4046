// Where a panel stands. Each outcome's wording, and its next command, is one function here.
import type { SeatName } from "../../shared/policy/defaults.ts";
import { type Member, type Panel, panelPath } from "../../shared/state/panel.ts";
import { analystsOf, isReady, membersOf, runningIn } from "./record.ts";

export interface Outcome {
  name: "complete" | "waiting" | "wedged" | "stood down" | "verdict lost" | "interrupted";
  message: string;
}

function complete({ id }: Panel): Outcome {
  return {
    name: "complete",
    message: `the verdict is in ${panelPath(id, "verdict.md")}. Show it again with \`evenkeel panel status ${id}\`.`,
  };
}

export function uncollected({ id }: Panel): Outcome {
  return {
    name: "complete",
    message: `save the verdict to ${panelPath(id, "verdict.md")} with \`evenkeel panel advance ${id}\`.`,
  };
}

function waiting({ id }: Panel, names: SeatName[]): Outcome {
  const who =
    names.length > 0
      ? `${names.join(" and ")} ${names.length > 1 ? "are" : "is"} at work`
      : "the next member is starting";
  return { name: "waiting", message: `${who}. Wait for the verdict with \`evenkeel panel advance ${id}\`.` };
}

function wedged({ id }: Panel, name: SeatName, { result }: Member): Outcome {
  const again = name === "judge" ? "--rejudge" : "--retry";
  return {
    name: "wedged",
    message: `${name} is gone and left an unfinished report (${result?.why}). Go on with it by \`evenkeel panel advance ${id} --accept-unfinished ${name}\`, or run that seat again with ${again}.`,
  };
}

function stoodDown({ id }: Panel, name: SeatName, { result }: Member): Outcome {
  return {
    name: "stood down",
    message: `${name} ended with no report (${result?.why}), and no verdict is built without it. Run that seat again with \`evenkeel panel advance ${id} --retry\`.`,
  };
}

function verdictLost({ id }: Panel, { result }: Member): Outcome {
  return {
    name: "verdict lost",
    message: `the judge ended with no verdict (${result?.why}). The reports are kept; judge them again with \`evenkeel panel advance ${id} --rejudge\`.`,
  };
}

function interrupted({ id, cancelled }: Panel): Outcome {
  return {
    name: "interrupted",
    message: `${cancelled ? "it was cancelled" : "nothing is running"}, and finished work is kept. Carry on with \`evenkeel panel advance ${id}\`.`,
  };
}

/** `driven`: a live process will start whoever is due. */
export function outcomeOf(panel: Panel, driven: boolean): Outcome {
  const { judge } = panel.members;
  const running = runningIn(panel).map(([name]) => name);
  if (running.length > 0) return waiting(panel, running);
  if (isReady(judge)) return complete(panel);
  const silent = analystsOf(panel).find(([, { result }]) => result?.report === "none");
  if (silent) return stoodDown(panel, ...silent);
  const cutOff = membersOf(panel).find(([, { result }]) => result?.report === "unfinished");
  if (cutOff) return wedged(panel, ...cutOff);
  if (judge.result) return verdictLost(panel, judge);
  return driven && !panel.cancelled ? waiting(panel, []) : interrupted(panel);
}
