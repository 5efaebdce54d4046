import { buildExcerpt } from "../../extensions/compaction/excerpt.ts";
import { branchOf, said } from "../support/branch.ts";
import { ms, pairs, row, timed } from "./measure.ts";

const line = (n: number) => `src/module${n}.ts:${n} passed the token check in ${n % 97} ms\n`;
const conversation = (length: number) =>
  Array.from({ length }, (_, n) =>
    said(n % 40 === 0 ? "user" : n % 2 ? "assistant" : "toolResult", line(n).repeat(n % 2 ? 3 : 120)),
  );

export async function excerpt() {
  const build = (messages: object[]) => {
    const branch = branchOf(messages);
    if (!buildExcerpt(branch, "a summary", [])) throw new Error("no excerpt");
    return () => timed(() => buildExcerpt(branch, "a summary", []));
  };
  const [short, long] = await pairs(201, build(conversation(1000)), build(conversation(100_000)));
  row(
    "the excerpt at 100,000 entries",
    `${(long / short).toFixed(2)}× that at 1,000: ${ms(long)} against ${ms(short)}`,
    "2×",
    long / short <= 2,
  );
  const [, huge] = await pairs(
    51,
    build(conversation(1000)),
    build([...conversation(1000), said("assistant", line(1).repeat(220_000))]),
  );
  row("  with a 10 MB reply", ms(huge), "5 ms", huge < 5);
}
