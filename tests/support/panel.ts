// A panel of A on Pi and B on omp, judged by C.
import { A, B, C, setUp } from "./index.ts";

export const SEATS = {
  analyst_a: { host: "pi", model: A },
  analyst_b: { host: "omp", model: B },
  judge: { host: "pi", model: C },
};

export function promptOf({ body }): string {
  const { content } = body.messages.find(({ role }) => role === "user");
  const text = typeof content === "string" ? content : content.map((block) => block.text).join("");
  return text.slice(text.indexOf("# Brief")).trim();
}

export async function setUpPanel(panel: object = {}, classes?: object) {
  const rig = await setUp({ policy: { panel: { ...SEATS, ...panel }, ...(classes && { classes }) } });
  rig.script(A, { text: "first finding" });
  rig.script(B, { text: "second finding" });
  rig.script(C, { text: "the verdict" });
  const run = (action: string, ...args: string[]) =>
    rig.cli(["panel", action, ...(action === "start" ? ["--id", "p", "Is it safe?"] : ["p"]), ...args]);
  return {
    ...rig,
    panel: run,
    count: (model: string) => rig.asked().filter((asked) => asked === model).length,
    briefOf: (model: string) => promptOf(rig.requests.findLast((request) => request.model === model)),
    outcome: async () => JSON.parse((await run("status", "--json")).stdout).outcome,
    panelRecord: () => JSON.parse(rig.read("home/.local/state/evenkeel/panels/p/record.json")),
  };
}
