# Empties the chain of one model and leaves every other alone. Use it together with pins.yml.
# A key with a thinking level beats the bare key even from a lower layer, so each level is emptied too.
retry:
  fallbackChains:
    "openai/gpt-5.6-sol": []
    "openai/gpt-5.6-sol:off": []
    "openai/gpt-5.6-sol:minimal": []
    "openai/gpt-5.6-sol:low": []
    "openai/gpt-5.6-sol:medium": []
    "openai/gpt-5.6-sol:high": []
    "openai/gpt-5.6-sol:xhigh": []
    "openai/gpt-5.6-sol:max": []
