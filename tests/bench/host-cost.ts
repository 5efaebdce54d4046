// What a healthy session pays for having all five extensions.
import { cpSync, readFileSync } from "node:fs";
import { HOSTS, root } from "../support/rig.ts";
import { ms, pairs, row, succeeds, timed, withRig } from "./measure.ts";

const PAIRS = 31;
const PEAK =
  "import resource,subprocess,sys; subprocess.run(sys.argv[1:]); print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == 'darwin' else 2**10), file=sys.stderr)";

export async function startup() {
  for (const host of HOSTS) {
    await withRig({}, async (rig) => {
      let runs = 0;
      const command = (args: string[]) => [...rig.command(host, { load: [], args }), "-p", "hello"];
      const launch = () => ({ env: { EVENKEEL_TASK: `task-${runs++}` } });
      const time = (...args: string[]) => timed(() => succeeds(rig.run(command(args), launch())));
      const peak = async (...args: string[]) =>
        Number(
          (await succeeds(rig.run(["python3", "-c", PEAK, ...command(args)], launch()))).stderr
            .trim()
            .split("\n")
            .at(-1),
        );
      await time();
      await time();
      const { files } = JSON.parse(readFileSync(root("package.json"), "utf8"));
      for (const file of ["package.json", ...files.filter((name) => !name.startsWith("!"))])
        cpSync(root(file), rig.path("package", file), { recursive: true, preserveTimestamps: true });
      const ours = ["-e", rig.path("package")];
      const first = await time(...ours);
      const [bare, guarded] = await pairs(PAIRS, time, () => time(...ours));
      row(
        `one turn, ${host}`,
        `${(guarded / bare).toFixed(3)}×: ${ms(guarded)} against ${ms(bare)}`,
        "1.10×",
        guarded / bare <= 1.1,
      );
      const empty = rig.write("empty.mjs", "export default () => {};");
      const [again, floor] = await pairs(15, time, () => time("-e", empty));
      row("  with an empty extension instead", `${(floor / again).toFixed(3)}×`);
      row("  the first launch after an install", `${(first / bare).toFixed(2)}×`);
      const [small, large] = await pairs(9, peak, () => peak(...ours));
      row(
        "  more peak memory",
        `${(large - small).toFixed(1)} MB, over ${small.toFixed(0)}`,
        "10 MB",
        large - small < 10,
      );
    });
  }
}
