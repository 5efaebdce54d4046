// Chooses a better moment for the host's own compaction, by asking the Jev judge whether the work is at a checkpoint.
import { warnOnce } from "../../shared/hosts/notify.ts";
import { isOptedIn, type Policy } from "../../shared/policy/load.ts";
import { defineExtension, type Section } from "../../shared/session/extension.ts";
import { metricsTo } from "./metrics.ts";

export default defineExtension("compaction", async (setup) => {
  const { host, policy, sections } = setup;
  const settings = (): Policy["compaction"] => policy.current().compaction;
  const record = metricsTo(() => settings().metrics_file);
  let explain: Section | undefined;

  const missing = (): string =>
    `the policy does not say \`compaction.${settings().mode === "off" ? "mode: hint` or `auto" : "share_context: true"}\``;
  const startIfAsked = async (): Promise<void> => {
    if (isOptedIn(settings())) explain ??= (await import("./adviser.ts")).startAdviser(setup, record);
  };

  // Also with the mode off, which is the baseline of a comparison.
  host.onSession((ctx) => {
    const { mode, share_context, defer } = settings();
    record(ctx, "pipeline-loaded", { host: host.name, mode, defer });
    if (!explain && (mode !== "off" || share_context || defer))
      warnOnce(ctx, `compaction timing is idle: ${missing()}.`);
  });
  host.onCompacted((ctx, { compactionEntry: { tokensBefore, tokensAfter = null, method = null }, fromExtension }) =>
    record(ctx, "native-persisted", { tokensBefore, tokensAfter, fromExtension, method }),
  );
  policy.onChange(startIfAsked);
  await startIfAsked();
  sections.push((ctx, topic) =>
    explain && isOptedIn(settings())
      ? explain(ctx, topic)
      : [`compaction: nothing is judged or sent, because ${missing()}`],
  );
});
