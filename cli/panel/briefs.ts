// What each member is told.
import { readFileSync } from "node:fs";
import type { SeatName } from "../../shared/policy/defaults.ts";
import { type Panel, panelPath } from "../../shared/state/panel.ts";
import { quoted, withoutNames } from "./blind.ts";
import analystBrief from "./briefs/analyst.md";
import judgeBrief from "./briefs/judge.md";
import { analystsOf, membersOf } from "./record.ts";

const FORMS = {
  panel: {
    analyst: "Another analyst is answering the same question, and neither of you sees the other's work.",
    judge: "Two analysts have answered one question, neither seeing the other's work.",
  },
  "single-analyst review": {
    analyst: "This is a single-analyst review, not a panel: yours is the only report.",
    judge:
      "This is a single-analyst review, not a panel: there is one report, and no independent one to set against it.",
  },
};

/** In one pass, so that braces in a question or a report stay text. */
function fill(template: string, values: Record<string, string>): string {
  return template.replace(/\{\{(\w+)\}\}/g, (_, key: string) => values[key] ?? "");
}

function reportsFor(panel: Panel): string {
  const names = membersOf(panel).flatMap(([, { seat, result }]) => [seat.model, ...(result?.served ?? [])]);
  return analystsOf(panel)
    .map(([name, { label, result }]) => {
      const caveat =
        result?.report === "accepted" ? " (unfinished: it was cut off, so it may lack claims and conclusions)" : "";
      return `## Report ${label}${caveat}\n\n${quoted(withoutNames(readFileSync(panelPath(panel.id, `${name}.md`), "utf8"), names))}`;
    })
    .sort()
    .join("\n\n");
}

export function briefFor(panel: Panel, name: SeatName): string {
  const shared = {
    question: quoted(readFileSync(panelPath(panel.id, "question.md"), "utf8")),
    tools: panel.shell
      ? "You can read files and run commands; change nothing."
      : "You can read and search files, and cannot run commands.",
  };
  if (name === "judge")
    return fill(judgeBrief, { ...shared, form: FORMS[panel.form].judge, reports: reportsFor(panel) });
  return fill(analystBrief, { ...shared, form: FORMS[panel.form].analyst, label: panel.members[name]?.label ?? "" });
}
