import pytest

from bot.text.slips import is_small_talk, may_be_small_talk


@pytest.mark.parametrize(
    "text",
    [
        "hi",
        "Hello there!",
        "thanks a lot :pray:",
        "👍",
        ":+1::skin-tone-2:",
        "Hey, how are you?",
        "what can you do?",
        "OK, thank you",
        "Danke schön",
        "ありがとうございます",
        "Hi, anyone there?",
        "How are you doing?",
        "Hallo, wie geht es dir?",
        "¡Hola! ¿Cómo estás?",
        "Salut, comment ça va ?",
        "こんにちは、お元気ですか？",
        "你好，在吗？",
    ],
)
def test_greetings_and_thanks_are_small_talk(text):
    assert is_small_talk(text)


@pytest.mark.parametrize(
    "text",
    [
        "dziękuję",
        "that helped",
        "Thanks, that really helped us to decide.",
        "That really helped us to decide, thank you",
        "Большое спасибо за помощь, очень полезно",
        "Ευχαριστώ πολύ",
        "बहुत धन्यवाद",
        "ขอบคุณมากครับ",
        "どうもありがとうございました",
        "非常感谢你的帮助",
        "Grazie mille per il tuo aiuto",
    ],
)
def test_a_remark_that_asks_nothing_may_be_small_talk(text):
    assert may_be_small_talk(text) and not is_small_talk(text)


@pytest.mark.parametrize(
    "text",
    [
        "Hi, Kafka or NATS?",
        "Rust?",
        "Compare Celery with Huey for invoice emails",
        "请求账单应该迁移到哪个数据库",
        "Review the commercial terms of the hosting contract",
        "Сравни Celery и Huey для рассылки счетов",
        "History of billing: should it move",
    ],
)
def test_a_question_is_not(text):
    assert not is_small_talk(text) and not may_be_small_talk(text)
