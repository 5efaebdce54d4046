// A panel, for the user: unlike the judge, they are told who was who.
import { sameWeights } from "../../shared/models.ts";
import { type Panel, panelPath } from "../../shared/state/panel.ts";
import { readText } from "../../shared/state/read.ts";
import { printable } from "../../shared/text/text.ts";
import { report } from "../command.ts";
import { table } from "../table.ts";
import type { Outcome } from "./outcome.ts";
import { analystsOf, isRunning, membersOf, spentBy } from "./record.ts";

export function caveatsOf(panel: Panel): string[] {
  const { model } = panel.members.judge.seat;
  const twin = analystsOf(panel).find(([, { seat }]) => sameWeights(seat.model, model));
  const accepted = membersOf(panel).filter(([, { result }]) => result?.report === "accepted");
  return [
    ...(panel.form === "panel" ? [] : ["Caveat: this is a single-analyst review, not a panel."]),
    ...accepted.map(([name]) => `Caveat: the report of ${name} is unfinished, and was accepted as it stood.`),
    ...(twin ? [`Warning: the judge shares its model with ${twin[0]}, and may share its blind spots.`] : []),
  ];
}

export function lineupOf(panel: Panel): string {
  const rows = membersOf(panel).map(([name, member]) => {
    const { seat, label, result } = member;
    const state = result?.report ?? (isRunning(member) ? "running" : "not started");
    const { tokens, cost } = spentBy(member);
    return [
      name,
      label ?? "-",
      seat.host,
      seat.model,
      seat.effort ?? "-",
      state === "none" ? "no report" : state,
      String(tokens),
      `$${cost.toFixed(4)}`,
    ];
  });
  return table(["MEMBER", "REPORT", "HOST", "MODEL", "EFFORT", "STATE", "TOKENS", "COST"], rows);
}

export function verdictOf(panel: Panel, judgeText: string): string {
  const title =
    panel.form === "panel" ? `# Verdict of panel ${panel.id}` : `# Verdict of a single-analyst review (${panel.id})`;
  const caveats = caveatsOf(panel).map((caveat) => `> ${caveat}`);
  return `${[title, ...caveats, judgeText.trim(), "## Who was who", `\`\`\`\n${lineupOf(panel)}\n\`\`\``].join("\n\n")}\n`;
}

/** Prints the outcome, and returns the exit code. `verdict` is given where it is not yet on disk. */
export function present(panel: Panel, { name, message }: Outcome, json: boolean | undefined, unsaved?: string): number {
  const verdictFile = name === "complete" ? panelPath(panel.id, "verdict.md") : undefined;
  const verdict = verdictFile && (unsaved ?? readText(verdictFile));
  const { id, form, members } = panel;
  report(json, { id, form, outcome: name, message, caveats: caveatsOf(panel), members, verdictFile, verdict }, () =>
    printable(
      verdict
        ? `${verdict}\n${name}: ${message}`
        : [`panel ${id}`, lineupOf(panel), ...caveatsOf(panel), `${name}: ${message}`].join("\n"),
    ),
  );
  return name === "complete" || name === "waiting" ? 0 : 1;
}
