"""Pictures in `roundtable ask`, where Tesseract is missing or cannot read them."""

import os

from tests.support.pictures import guessing_tesseract, picture, saved, scan


async def test_piped_an_unchecked_picture_needs_its_own_flag(shell, providers):
    shell.environ["PATH"] = str(shell.folder)
    (shell.folder / "dashboard.png").write_bytes(saved(picture("Frankfurt: 840 ms")))
    ask = "ask", "Why is the checkout slow?", "--file", "dashboard.png"

    held = await shell.run(*ask, "--allow-credential")

    assert held.status != 0 and not providers.requests
    assert "apt-get install tesseract-ocr" in held.err and "add --allow-unchecked." in held.err

    sent = await shell.run(*ask, "--allow-unchecked")

    assert sent.status == 0
    assert "dashboard.png" in providers.requests[0].user


async def test_a_scan_that_cannot_be_recognised_waits_and_names_the_data_for_the_question_s_language(
    shell, providers, tmp_path
):
    (tmp_path / "tesseract").write_text(f"#!/bin/sh\n{guessing_tesseract(installed='deu')}")
    (tmp_path / "tesseract").chmod(0o755)
    shell.environ["PATH"] = f"{tmp_path}{os.pathsep}{os.defpath}"
    (shell.folder / "contract.pdf").write_bytes(scan(picture()))

    held = await shell.run("ask", "Стоит ли нам подписывать этот договор?", "--file", "contract.pdf")

    assert held.status != 0 and not providers.requests
    assert "tesseract-ocr-rus" in held.err
