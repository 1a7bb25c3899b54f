"""Pictures in `roundtable ask`, on a machine without Tesseract."""

from tests.support.pictures import picture, saved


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
