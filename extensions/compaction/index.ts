// Chooses a better moment for the host's own compaction, by asking the Jev judge whether the work is at a checkpoint.
import { defineExtension } from "../../shared/extension.ts";
import { warnOnce } from "../../shared/session/notify.ts";
import { metricsTo } from "./metrics.ts";

export default defineExtension("compaction", async (setup) => {
  const { host, policy, sections } = setup;
  const { mode, share_context, defer, metrics_file } = policy.compaction;
  const record = metricsTo(metrics_file);
  // Also with the mode off, which is the baseline of a comparison.
  host.onSession((ctx) => record(ctx, "pipeline-loaded", { host: host.name, mode, defer }));
  host.onCompacted((ctx, { compactionEntry: { tokensBefore, tokensAfter = null, method = null }, fromExtension }) =>
    record(ctx, "native-persisted", { tokensBefore, tokensAfter, fromExtension, method }),
  );
  if (mode !== "off" && share_context) return (await import("./adviser.ts")).startAdviser(setup, record);

  const missing = `the policy does not say \`compaction.${mode === "off" ? "mode: hint` or `auto" : "share_context: true"}\``;
  if (mode !== "off" || share_context || defer)
    host.onSession((ctx) => warnOnce(ctx, `compaction timing is idle: ${missing}.`));
  sections.push(() => [`compaction: nothing is judged or sent, because ${missing}`]);
});
