// Every extension in one bundle.
import type { Api } from "../shared/hosts/types.ts";
import fallback from "./fallback/index.ts";
import liveModel from "./live-model/index.ts";

export default async function suite(api: Api): Promise<void> {
  for (const extension of [liveModel, fallback]) await extension(api);
}
