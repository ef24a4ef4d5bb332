"""Short chat templates that lay out turns and placeholders as each family's own does."""

_CHATML_HEADER = "<|im_start|>{{ message.role }}\n"
_CHATML_REPLY = "<|im_start|>assistant\n"


def content(*, of: str = "message.content", media_first: bool = False, **placeholders: str) -> str:
    """Jinja for a message's content, which is a string or a list of typed items."""
    items = of
    if media_first:
        items = (
            f"({of} | rejectattr('type', 'eq', 'text') | list)"
            f" + ({of} | selectattr('type', 'eq', 'text') | list)"
        )
    media = "".join(
        "{% elif item.type == '" + kind + "' %}" + placeholder
        for kind, placeholder in placeholders.items()
    )
    return (
        "{% if " + of + " is string %}{{ " + of + " }}{% else %}{% for item in " + items + " %}"
        "{% if item.type == 'text' %}{{ item.text }}" + media + "{% endif %}{% endfor %}{% endif %}"
    )


def chat_template(*, turn: str, reply: str, opening: str = "") -> str:
    """Jinja for `opening`, then `turn` for each message, then `reply` to prompt the model."""
    return (
        opening + "{% for message in messages %}" + turn + "{% endfor %}"
        "{% if add_generation_prompt %}" + reply + "{% endif %}"
    )


def _chatml(body: str, *, opening: str = "", prefill: str = "") -> str:
    turn = _CHATML_HEADER + body + "<|im_end|>\n"
    return chat_template(opening=opening, turn=turn, reply=_CHATML_REPLY + prefill)


_QWEN_CONTENT = content(
    image="<|vision_start|><|image_pad|><|vision_end|>",
    video="<|vision_start|><|video_pad|><|vision_end|>",
)

QWEN2 = _chatml(
    _QWEN_CONTENT,
    opening="{% if messages[0].role != 'system' %}"
    "<|im_start|>system\nBe helpful.<|im_end|>\n{% endif %}",
)

QWEN3 = _chatml(_QWEN_CONTENT)

# Only the reply opens a thinking block, so one turn's prompt is not a prefix of the next one's.
QWEN3_5 = _chatml(
    _QWEN_CONTENT,
    prefill="<think>\n{% if not enable_thinking %}{{ '\\n' }}</think>\n\n{% endif %}",
)

INTERNVL = _chatml(content(image="<IMG_CONTEXT>\n", video="<video>\n"))

LLAVA_ONEVISION = _chatml(content(image="<image>\n", video="<video>\n", media_first=True))

# Gemma has no system turn: that text opens the first user turn.
GEMMA3 = chat_template(
    opening="{{ bos_token }}",
    turn="{% if message.role != 'system' %}"
    "<start_of_turn>{{ 'model' if message.role == 'assistant' else message.role }}\n"
    "{% if not loop.first and loop.previtem.role == 'system' %}"
    + content(of="loop.previtem.content")
    + "{{ '\\n\\n' }}{% endif %}"
    + content(image="<start_of_image>")
    + "<end_of_turn>\n{% endif %}",
    reply="<start_of_turn>model\n",
)

SMOLVLM = chat_template(
    opening="<|im_start|>",
    turn="{{ message.role | capitalize }}:"
    "{{ '' if message.content and message.content[0].type == 'image' else ' ' }}"
    + content(image="<image>", video="<video>")
    + "<end_of_utterance>\n",
    reply="Assistant:",
)
