# A chain for each role, to copy and edit. Use it together with pins.yml.
# A role with no chain inherits `default`. omp tries only the entries after the current model, and then the chain of
# the model that it hopped to, so list nothing here that you would not accept for the work.
retry:
  fallbackChains:
    default: [openai/gpt-5.6-sol, anthropic/claude-sonnet-5]
    slow: [anthropic/claude-opus-5-6, openai/gpt-5.6-sol]
    vision: [anthropic/claude-sonnet-5]
    # Stop and report.
    plan: []
