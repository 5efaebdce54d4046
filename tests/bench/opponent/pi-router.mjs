// Gives Pi what omp has in its settings: a chain of models with cooldowns, and a cost cap.
const COOLDOWN_MS = 10_000;

export default function router(pi) {
  const chain = process.env.CHAIN.split(" ");
  const failedAt = Object.fromEntries(chain.map((name) => [name, 0]));
  pi.registerVirtualModel({
    provider: "router",
    id: "auto",
    name: "Auto",
    route({ failed }, ctx) {
      const costs = ctx.sessionManager.getEntries().map(({ message }) => message?.usage?.cost.total ?? 0);
      if (costs.reduce((sum, cost) => sum + cost, 0) >= Number(process.env.MAX_COST)) process.exit(3);
      // Only a refusal is a reason to leave a model. A broken stream is tried again.
      if (/\b(429|503)\b/.test(failed?.message.errorMessage))
        failedAt[`${failed.model.provider}/${failed.model.id}`] = Date.now();
      const ready = chain.find((name) => Date.now() - failedAt[name] > COOLDOWN_MS);
      const [longestAgo] = chain.toSorted((a, b) => failedAt[a] - failedAt[b]);
      return { model: ctx.modelRegistry.find(...(ready ?? longestAgo).split("/")), thinkingLevel: "off" };
    },
  });
}
