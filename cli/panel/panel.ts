// evenkeel panel
import { findPanel, type Panel } from "../../shared/state/panel.ts";
import { statePath } from "../../shared/state/paths.ts";
import { isAlive } from "../../shared/state/processes.ts";
import { listFolder } from "../../shared/state/read.ts";
import { panelReportFile } from "../../shared/task/assignment.ts";
import { FLAG, parse, Refusal, report, TEXTS, UsageError } from "../command.ts";
import { safeName } from "../names.ts";
import { table } from "../table.ts";
import { drive } from "./drive.ts";
import { type Outcome, outcomeOf, uncollected } from "./outcome.ts";
import { present, verdictOf } from "./present.ts";
import { readPanel, updatePanel } from "./record.ts";
import { start } from "./start.ts";
import { cancel, observe } from "./steps.ts";

function advance(args: string[]): Promise<number> {
  const options = {
    retry: FLAG,
    rejudge: FLAG,
    "accept-unfinished": TEXTS,
    detach: FLAG,
    background: FLAG,
    json: FLAG,
  };
  const { values, positionals } = parse(args, options, 1);
  return drive(safeName(positionals[0], "panel id"), { ...values, accept: values["accept-unfinished"] });
}

/** A verdict that no process has collected yet is shown, but it takes an `advance` to save it. */
function look(panel: Panel): { outcome: Outcome; verdict?: string } {
  const unsaved = observe(panel).get("judge");
  const outcome = outcomeOf(panel, isAlive(panel.driver));
  if (!unsaved || outcome.name !== "complete") return { outcome };
  return { outcome: uncollected(panel), verdict: verdictOf(panel, unsaved) };
}

function list(json: boolean | undefined): number {
  const panels = listFolder(statePath("panels"))
    .flatMap((id) => findPanel(id) ?? [])
    .map((panel) => ({ id: panel.id, created: panel.created, form: panel.form, outcome: look(panel).outcome.name }))
    .sort((a, b) => b.created.localeCompare(a.created));
  report(json, panels, () =>
    panels.length > 0 ? table(["ID", "CREATED", "FORM", "OUTCOME"], panels.map(Object.values)) : "No panels yet.",
  );
  return 0;
}

function status(args: string[]): number {
  const { values, positionals } = parse(args, { json: FLAG }, 1);
  if (positionals[0] === undefined) return list(values.json);
  const panel = readPanel(safeName(positionals[0], "panel id"));
  const { outcome, verdict } = look(panel);
  return present(panel, outcome, values.json, verdict);
}

async function cancelPanel(args: string[]): Promise<number> {
  const { values, positionals } = parse(args, { json: FLAG }, 1);
  const panel = await updatePanel(safeName(positionals[0], "panel id"), cancel);
  present(panel, outcomeOf(panel, false), values.json);
  return 0;
}

const ACTIONS = new Map<string, (args: string[]) => number | Promise<number>>([
  ["start", start],
  ["advance", advance],
  ["status", status],
  ["cancel", cancelPanel],
]);

export default function panel([name = "", ...args]: string[]): number | Promise<number> {
  if (panelReportFile())
    throw new Refusal(3, "a panel's member cannot start or look at panels; answer the question that you were given");
  const action = ACTIONS.get(name);
  if (!action) throw new UsageError(`use one of ${[...ACTIONS.keys()].join(", ")}`);
  // A host that started this may have gone; the panel goes on without its reader.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  return action(args);
}
