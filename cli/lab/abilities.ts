// What evenkeel cannot do on an installed host: as the extensions say themselves, and as a short session shows.
import type { HostName } from "../../shared/hosts/types.ts";
import { errorLine, messageOf } from "../../shared/text/text.ts";
import { packagePath } from "../installed.ts";
import { openLab } from "./lab.ts";
import { connectRpc } from "./rpc.ts";
import { ASKING_EXTENSION, CLASS, failedTrials } from "./trials.ts";

const ANSWER_START = "evenkeel: policy: ";

export async function lostOn(host: HostName): Promise<string[]> {
  const lab = await openLab(CLASS.map((name) => ({ name, probed: true })));
  try {
    lab.configure(host, { compaction: { keepRecentTokens: 10 } });
    const recordFile = lab.path("record");
    const env = {
      EVENKEEL_POLICY: lab.write("policy.yml", { classes: { trial: CLASS } }),
      EVENKEEL_LIVE_MODEL_FILE: recordFile,
    };
    const extensions = [packagePath("entry.mjs"), lab.write("asking.mjs", ASKING_EXTENSION)];
    const command = [host, ...extensions.flatMap((file) => ["-e", file]), "--model", CLASS[0], "--mode", "rpc"];
    const rpc = connectRpc(lab.start(command, { env }));
    const said = await rpc.slash("/evenkeel", ANSWER_START).catch(messageOf);
    if (!said.startsWith(ANSWER_START)) return [`${host} does not load evenkeel: ${errorLine(said)}`];
    const admitted = said.split("\n").flatMap((line) => /^lost: (.*)/.exec(line)?.[1] ?? []);
    const shown = await failedTrials({ provider: lab.provider, rpc, recordFile });
    return [...admitted, ...shown].map((loss) => `on this ${host}, ${loss}`);
  } finally {
    await lab.close();
  }
}
