import pytest

from bot.text.small_talk import is_small_talk, may_be_small_talk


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
    ],
)
def test_greetings_and_thanks_are_small_talk(text):
    assert is_small_talk(text)


@pytest.mark.parametrize("text", ["dziękuję", "that helped", "Thanks, that really helped us to decide."])
def test_a_remark_that_asks_nothing_may_be_small_talk(text):
    assert may_be_small_talk(text) and not is_small_talk(text)


@pytest.mark.parametrize(
    "text",
    [
        "Hi, Kafka or NATS?",
        "Rust?",
        "Compare Celery with Huey for invoice emails",
        "请求账单应该迁移到哪个数据库",
        "History of billing: should it move",
    ],
)
def test_a_question_is_not(text):
    assert not is_small_talk(text) and not may_be_small_talk(text)
