"""Emoji for Slack's shortcodes. Most are their Unicode name; the table has common ones that are not."""

import re
import unicodedata

SHORTCODE = re.compile(r":([a-z0-9_+-]+):")

_TABLE = """
+1 👍  -1 👎  thumbsup 👍  thumbsdown 👎  white_check_mark ✅  heavy_check_mark ✔️  x ❌  warning ⚠️
question ❓  grey_question ❔  exclamation ❗  hourglass_flowing_sand ⏳  hourglass ⌛  no_entry_sign 🚫
octagonal_sign 🛑  black_square_for_stop ⏹️  double_vertical_bar ⏸️  arrow_forward ▶️  fast_forward ⏩
arrow_right ➡️  arrows_counterclockwise 🔄  repeat 🔁  leftwards_arrow_with_hook ↩️  lock 🔒  unlock 🔓
mag 🔍  link 🔗  bulb 💡  dart 🎯  scales ⚖️  books 📚  book 📖  pencil2 ✏️  pencil 📝  writing_hand ✍️
date 📅  calendar 📆  spiral_calendar_pad 🗓️  star ⭐  star2 🌟  zap ⚡  tada 🎉  wave 👋  clap 👏
raising_hand 🙋  smile 😄  heart ❤️  moneybag 💰  gem 💎  sunny ☀️  ocean 🌊  crescent_moon 🌙
red_circle 🔴  white_circle ⚪  black_circle ⚫  large_blue_circle 🔵  speaking_head_in_silhouette 🗣️
classical_building 🏛️  studio_microphone 🎙️  globe_with_meridians 🌐  information_source ℹ️  gear ⚙️
hammer_and_wrench 🛠️  mortar_board 🎓  smiling_imp 😈  scissors ✂️  ballot_box_with_ballot 🗳️
rotating_light 🚨  mailbox 📫  envelope ✉️  computer 💻  shield 🛡️  wastebasket 🗑️  stopwatch ⏱️
"""
_WORDS = _TABLE.split()
_ALIASES = dict(zip(_WORDS[::2], _WORDS[1::2], strict=True))


def lookup(name: str) -> str | None:
    if name in _ALIASES:
        return _ALIASES[name]
    try:
        found = unicodedata.lookup(name.replace("_", " "))
    except KeyError:
        return None
    return found if unicodedata.category(found[0]) == "So" else None


def emojize(text: str) -> str:
    return SHORTCODE.sub(lambda match: lookup(match[1]) or match[0], text)
