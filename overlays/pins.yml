# For any models: let omp's chains hop, come back afterwards, and close its other routes to a different model.
retry:
  modelFallback: true
  # Under `never`, one bad minute leaves a session on its stand-in for good.
  fallbackRevertPolicy: cooldown-expiry
  # Switches before anything has failed, and never switches back.
  usageAwareFallback: false
# Moves an overflowing session to a model with a larger window, whatever the chains say.
contextPromotion:
  enabled: false
# Lets Anthropic answer with another model.
providers:
  anthropic:
    serverSideFallback: false
# Both hand the work to the `smol` role once editing begins.
prewalk:
  enabled: false
task:
  prewalk: false
# omp's default order without `soft`, which asks every role's model for the summary until one answers.
compaction:
  methodOrder: [remote, snapcompact, handoff, shake]
