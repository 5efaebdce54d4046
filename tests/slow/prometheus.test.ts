import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { A, B, bash, retryAfter, root, setUp } from "../support/index.ts";

const promtool = (args: string[], input?: string) => execFileSync("promtool", args, { input, encoding: "utf8" });

test("promtool accepts a real outage's metrics, and the example rules fire on them", async () => {
  const rig = await setUp();
  rig.script(A, retryAfter(86_400));
  rig.script(B, [bash("true"), { text: "ok", servedBy: 'we"ak\\' }, retryAfter(86_400)]);
  await rig.print("pi", { env: { EVENKEEL_TASK: "swapped" } });
  await rig.print("pi");
  const { stdout } = await rig.cli(["status", "--format", "prometheus"]);
  promtool(["check", "metrics"], stdout);
  promtool(["check", "rules", root("examples/alerts.yml")]);

  const input_series = [...stdout.matchAll(/^(evenkeel_(?!task_info)\S+) (\d+)$/gm)].map(([, series, value]) => ({
    series,
    values: `${value}+0x20`,
  }));
  const firing = (alert: string, count: number) => ({
    expr: `count(ALERTS{alertname="${alert}",alertstate="firing"}) or vector(0)`,
    eval_time: "15m",
    exp_samples: [{ labels: "{}", value: count }],
  });
  const promql_expr_test = [
    firing("EvenkeelTaskStopped", 1),
    firing("EvenkeelUnexplainedDrift", 1),
    firing("EvenkeelLongCooldown", 2),
    firing("EvenkeelTaskMisconfigured", 0),
  ];
  const suite = rig.write("rules-test.yml", {
    rule_files: [root("examples/alerts.yml")],
    tests: [{ interval: "1m", input_series, promql_expr_test }],
  });
  expect(promtool(["test", "rules", suite])).toContain("SUCCESS");
});
