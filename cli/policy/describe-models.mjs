// An extension that has its host say which models it has a price for, and which it reaches by a login, and then exit.
import { writeSync } from "node:fs";

/** @param {import("@earendil-works/pi-coding-agent").ExtensionAPI} api */
export default function describeModels(api) {
  api.on("session_start", (_, { modelRegistry }) => {
    const models = modelRegistry.getAvailable().map((model) => ({
      model: `${model.provider}/${model.id}`,
      hasPrice: model.cost?.input + model.cost?.output > 0,
      usesLogin: modelRegistry.isUsingOAuth(model),
    }));
    for (const model of models) writeSync(1, `evenkeel-model ${JSON.stringify(model)}\n`);
    process.exit(0);
  });
}
