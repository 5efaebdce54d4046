// In an ordinary session this is /panel. In a panel's member it is the guard, and there is no /panel.
import { fileURLToPath } from "node:url";
import type { Context } from "../../shared/hosts/types.ts";
import { SEAT_NAMES } from "../../shared/policy/defaults.ts";
import { defineExtension } from "../../shared/session/extension.ts";
import { panelReportFile } from "../../shared/task/assignment.ts";

export default defineExtension("panel", async (setup) => {
  const { host, policy, sections } = setup;
  const reportFile = panelReportFile();
  if (reportFile) return (await import("./member.ts")).serveOnPanel(setup, reportFile);
  host.api.registerCommand("panel", {
    description: "Put a question to two independent analysts and a judge",
    handler: async (question: string, ctx: Context) =>
      (await import("./convene.ts")).convene(host.api, ctx, question.trim()),
  });
  // A skill is a line in every request, and invites spending, so only an operator who has named seats gets it.
  if (SEAT_NAMES.some((name) => policy.current().panel[name]))
    host.offerSkills(fileURLToPath(new URL("../skills", import.meta.url)));
  sections.push(() => ["panel: `/panel <question>` starts one"]);
});
