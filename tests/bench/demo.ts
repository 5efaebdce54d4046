// npm start: the short form of the benchmark's night, with evenkeel, and its morning.
import { row, withRig } from "./measure.ts";
import { MEASURES, rounded } from "./night/compare.ts";
import { judge } from "./night/judge.ts";
import { planNight, SHORT } from "./night/plan.ts";
import { NIGHT_RIG, playNight } from "./night/play.ts";

console.log(`Six tasks meet limits, outages, kills and a reboot. One agent loops, one stops to ask, and one falsely
claims success, so two of the tasks cannot be done. It takes about a minute.\n`);

const night = await planNight(SHORT, 1);
await withRig(NIGHT_RIG, async (rig) => {
  const morning = await playNight(rig, night, "evenkeel");
  const score = judge(night, morning);
  console.log(`$ evenkeel log\n${(await rig.cli(["log"])).stdout}`);
  console.log(`The alerts\n${morning.alerts.map(({ message }) => message).join("\n")}\n`);
  console.log("Judged from the work itself");
  for (const [key, name] of MEASURES) row(name, `${rounded(score[key])}`);
  console.log(`\n$ evenkeel report\n${(await rig.cli(["report"])).stdout}`);
});
process.exit();
