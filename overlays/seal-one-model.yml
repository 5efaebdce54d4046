# Empties the chain of one model and leaves every other alone. Use it together with pins.yml.
# A key with a thinking level beats the bare key even from a lower layer, so each level is emptied too.
retry:
  fallbackChains:
    "openai-codex/gpt-6.1-sol": []
    "openai-codex/gpt-6.1-sol:off": []
    "openai-codex/gpt-6.1-sol:minimal": []
    "openai-codex/gpt-6.1-sol:low": []
    "openai-codex/gpt-6.1-sol:medium": []
    "openai-codex/gpt-6.1-sol:high": []
    "openai-codex/gpt-6.1-sol:xhigh": []
    "openai-codex/gpt-6.1-sol:max": []
