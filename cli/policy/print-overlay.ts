// evenkeel overlay
import { parse, print } from "../command.ts";
import { configuredMethods } from "./omp/methods.ts";
import { overlayOf } from "./omp/overlay.ts";
import { requiredPolicy } from "./valid.ts";

export default async function overlay(args: string[]): Promise<number> {
  parse(args, {});
  print(overlayOf(await requiredPolicy(), await configuredMethods()).trimEnd());
  return 0;
}
