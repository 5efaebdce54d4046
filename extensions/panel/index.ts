// In an ordinary session this is /panel. In a panel's member it is the guard, and there is no /panel.
import { defineExtension } from "../../shared/extension.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { panelReportFile } from "../../shared/task.ts";

export default defineExtension("panel", async ({ host, addSection }) => {
  const reportFile = panelReportFile();
  if (reportFile) return (await import("./member.ts")).serveOnPanel(host, reportFile);
  host.api.registerCommand("panel", {
    description: "Put a question to two independent analysts and a judge",
    handler: async (question: string, ctx: Context) =>
      (await import("./convene.ts")).convene(host.api, ctx, question.trim()),
  });
  addSection(() => ["panel: `/panel <question>` starts one"]);
});
