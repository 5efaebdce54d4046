// What a healthy session pays for having all five extensions.
import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { A, bundle, HOSTS, root } from "../support/rig.ts";
import { median, ms, pairs, row, succeeds, timed, withRig } from "./measure.ts";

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
      for (const file of ["package.json", "entry.mjs", "dist", "skills"])
        cpSync(root(file), rig.path("package", file), { recursive: true });
      const ours = ["-e", rig.path("package")];
      const first = await time(...ours);
      const [bare, guarded] = await pairs(PAIRS, time, () => time(...ours));
      row(
        `one turn, ${host}`,
        `${(guarded / bare).toFixed(3)}×: ${ms(guarded)} against ${ms(bare)}`,
        "1.08×",
        guarded / bare <= 1.08,
      );
      const empty = rig.write("empty.mjs", "export default () => {};");
      const [again, floor] = await pairs(PAIRS, time, () => time("-e", empty));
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

/** Loads the suite with a stopwatch around each handler, and logs their total for each turn. */
const stopwatch = (log: string) => `
export default async (api) => {
  let total = 0;
  const on = (event, handler) => api.on(event, (...args) => {
    const started = performance.now();
    try { return handler(...args); } finally { total += performance.now() - started; }
  });
  api.on("input", () => { total = 0; });
  api.registerCommand("lap", { handler: async () => { appendFileSync(${JSON.stringify(log)}, total + "\\n"); total = 0; } });
  const suite = await import(${JSON.stringify(bundle("suite"))});
  await suite.default(new Proxy(api, { get: (_, key) => (key === "on" ? on : typeof api[key] === "function" ? api[key].bind(api) : api[key]) }));
};`;

export async function handlers() {
  for (const host of HOSTS) {
    for (const entries of [100, 100_000]) {
      await withRig({}, async (rig) => {
        await succeeds(rig.print(host, { load: [], args: ["--session-dir", rig.path("s")] }));
        const file = rig.path(
          "s",
          readdirSync(rig.path("s")).find((name) => name.endsWith(".jsonl")),
        );
        const last = JSON.parse(readFileSync(file, "utf8").trim().split("\n").at(-1));
        const entry = (n: number) => ({
          type: "custom",
          customType: "filler",
          id: `e${n}`,
          parentId: n ? `e${n - 1}` : last.id,
          timestamp: last.timestamp,
        });
        appendFileSync(file, Array.from({ length: entries }, (_, n) => `${JSON.stringify(entry(n))}\n`).join(""));
        const args = [
          "-e",
          rig.write("stopwatch.mjs", stopwatch(rig.path("laps"))),
          host === "omp" ? "--resume" : "--session",
          file,
        ];
        const session = await rig.rpc(host, { load: [], args, model: A });
        const turns = [];
        for (let turn = 0; turn < 25; turn++) {
          turns.push(await timed(() => session.prompt()));
          await session.send("prompt", { message: "/lap" });
        }
        const spent = median(rig.read("laps").trim().split("\n").map(Number));
        row(
          `handlers for a turn, ${host}, ${entries} entries`,
          `${ms(spent)}, in a turn of ${ms(median(turns))}`,
          "1 ms",
          spent < 1,
        );
        rmSync(file);
      });
    }
  }
}
