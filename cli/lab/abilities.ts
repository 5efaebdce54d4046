// What the extensions cannot do on an installed host, as they say themselves when that host loads them.
import type { HostName } from "../../shared/hosts/types.ts";
import { errorLine } from "../../shared/text/text.ts";
import { packagePath } from "../installed.ts";
import { openLab } from "./lab.ts";

const MODEL = "lab/model";

export async function lostOn(host: HostName): Promise<string[]> {
  const lab = await openLab([{ name: MODEL }]);
  try {
    const { stderr } = await lab.run([host, "-e", packagePath("entry.mjs"), "--model", MODEL, "-p", "/evenkeel"]);
    const lines = stderr.split("\n");
    if (!lines.some((line) => line.includes("evenkeel: policy: ")))
      return [`${host} does not load evenkeel: ${errorLine(stderr)}`];
    return lines.flatMap((line) =>
      line.startsWith("lost: ") ? `on this ${host}, ${line.slice("lost: ".length)}` : [],
    );
  } finally {
    await lab.close();
  }
}
