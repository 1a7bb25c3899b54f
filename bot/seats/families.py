"""A model's family, told from its name: who serves it makes no difference to how it thinks."""

import re
import zlib

# Family: (the words that start its models' names, its icon). Every icon is in Slack's standard set.
_FAMILIES = {
    "Claude": ("claude|opus|sonnet|haiku", ":large_orange_diamond:"),
    "GPT": (r"gpt|chatgpt|o[1-9](?![a-z0-9])|codex|chat-latest", ":large_green_circle:"),
    "Gemini": ("gemini", ":gemini:"),
    "Gemma": ("(?:code|med)?gemma", ":gem:"),
    "Grok": ("grok", ":black_circle:"),
    "DeepSeek": ("deep-?seek", ":whale:"),
    "Mistral": ("(?:mi[sx]|minis|magis|codes|devs|pix|vox)tral", ":wind_blowing_face:"),
    "Llama": ("(?:code|tiny)?llama", ":llama:"),
    "Qwen": ("(?:code)?qwen|qwq|qvq", ":large_purple_circle:"),
    "Kimi": ("kimi|moonshot", ":crescent_moon:"),
    "GLM": ("(?:chat)?glm", ":large_blue_diamond:"),
    "MiniMax": ("minimax", ":red_circle:"),
    "Sonar": ("sonar|pplx", ":mag:"),
    "Command": ("command|c4ai", ":compass:"),
    "Nova": ("nova", ":star2:"),
    "Phi": ("phi", ":large_blue_circle:"),
    "Granite": ("granite", ":mountain:"),
    "SmolLM": ("smollm", ":hatching_chick:"),
}
_MAKERS = {"anthropic": "Claude", "openai": "GPT", "google": "Gemini", "xai": "Grok", "perplexity": "Sonar"}
_OTHER_ICONS = (":owl:", ":fox_face:", ":octopus:", ":turtle:", ":penguin:", ":koala:", ":bee:", ":hedgehog:")
_ANY_FAMILY = re.compile(
    "|".join(rf"(?P<{family}>(?<![a-z])(?:{words})(?![a-z]))" for family, (words, _) in _FAMILIES.items())
)


def family_of(model: str) -> str:
    """The first family that the name mentions, so a DeepSeek distilled into Llama is DeepSeek."""
    if model.lower().startswith("perplexity/") and "/preset/" in model:
        return _MAKERS["perplexity"]
    name = model.rstrip("/").rpartition("/")[2].lower()
    if found := _ANY_FAMILY.search(name):
        return str(found.lastgroup)
    # Bedrock writes region.maker.model, and one maker is ai21.
    stem = re.search(r"[^\W\d_]+", re.sub(r"^(?:[a-z]+(?:21)?\.)+(?=[a-z]+[^a-z])", "", name))
    return stem[0].capitalize() if stem else name


def usual_spelling(family: str) -> str:
    """A family as a person named it ("claude", "OpenAI", "GPT-5"), spelled as `family_of` would."""
    found = _ANY_FAMILY.fullmatch(re.sub(r"[-\s\d.]+$", "", family.lower()))
    return str(found.lastgroup) if found else _MAKERS.get(family.lower(), family)


def icon_for(family: str) -> str:
    if known := _FAMILIES.get(usual_spelling(family)):
        return known[1]
    return _OTHER_ICONS[zlib.crc32(family.casefold().encode()) % len(_OTHER_ICONS)]
