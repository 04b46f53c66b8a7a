"""The page of `ui`, `mock` and `dev`, in Chromium."""

import re
import shutil
import sys

import httpx
import pytest
from playwright.sync_api import expect

from packages.commands import WITH_TOOLS, shell
from skills.builds import build_library, generate, run, tsc
from support import CLI, ROOT, Server, free_port, run_cli
from support.rust import rustc
from tools.browser import PATIENCE_MS, chromium
from tools.commands import KEY, call

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page that must raise no error, and ask for nothing from another server."""
    errors, origins = [], set()
    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda it: origins.add(re.search(r"//[^/]+|$", it.url)[0]))
        yield page
    assert not errors
    assert len(origins) == 1


@pytest.fixture(scope="module")
def scripted_page(scripted):
    with Server([CLI, "ui", scripted]) as server:
        yield server.url


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def say(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def test_a_skill_is_called_by_keyboard_through_its_question(page, desk):
    page.goto(desk)
    page.get_by_role("navigation").get_by_text("Open a ticket").press("Enter")
    expect(page.get_by_text("One line that says what is wrong.")).to_be_visible()
    button(page, "Skip to the form").press("Enter")

    page.keyboard.type("ab\n")
    expect(page.get_by_text("shorter than 3 characters")).to_be_visible()
    expect(page.get_by_label("subject", exact=True)).to_be_focused()
    for text in ("c", "Acme", "12"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.type("vip")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("priority", exact=True)).to_be_focused()
    page.keyboard.type("high")
    page.keyboard.press("Control+Enter")

    timeline = page.locator(".timeline")
    for text in ("Working on it.", "Routed to the billing team.", '"seats": 12', '"vip"', '"high"'):
        expect(timeline).to_contain_text(text)
    expect(page.locator("#tasks")).to_contain_text("Completed")
    page.get_by_role("tab", name="Result").press("ArrowRight")
    expect(page.locator(".exchange")).to_contain_text(
        "application/vnd.help-desk.open.input.v1+json"
    )
    expect(page.locator(".exchange")).to_contain_text("TASK_STATE_INPUT_REQUIRED")


def test_a_contract_is_mocked_and_each_kind_of_schema_gets_a_form_that_keeps_its_value(page):
    with Server([CLI, "ui", ROOT / "tests/contracts/shapes.a2a.yaml"]) as server:
        page.goto(f"{server.url}/#skill/all")
        expect(page.locator("#target")).to_have_text("Mock")
        with page.expect_response("**/example") as example:
            button(page, "Fill in an example").click()
        expect(page.get_by_label("dice", exact=True)).not_to_be_empty()

        with page.expect_request("**/send") as sent:
            button(page, "Send").click()

        assert sent.value.post_data_json["input"]["scalars"] == example.value.json()["scalars"]
        assert sent.value.post_data_json["input"]["unions"] == example.value.json()["unions"]
        expect(page.locator("#tasks")).to_contain_text("Completed")


def test_a_chat_streams_asks_and_cancels(page, scripted_page, scripted):
    page.goto(f"{scripted_page}/#chat")
    log = page.get_by_role("log")

    say(page, "ask")
    expect(log).to_contain_text("Needs an answer")
    say(page, "blue")
    expect(page.locator("#tasks li")).to_have_text([re.compile("Completed")])
    say(page, "chunks 6000 100")
    expect(log).to_contain_text("0 1 2 ")
    button(page, "Cancel").click()

    expect(page.locator("#tasks li")).to_have_text([re.compile("Canceled"), re.compile("ask")])
    task = page.locator(".status code").inner_text()
    assert "was canceled" in call(scripted, "--task", task).stderr


def test_files_go_up_and_down_and_an_agents_text_stays_text(page, scripted_page):
    markup = '<img src="x" onerror="alert(1)"><b>bold</b>'
    page.goto(f"{scripted_page}/#chat")
    file = {"name": "a.html", "mimeType": "text/html", "buffer": markup.encode()}
    page.locator("input[type=file]").set_input_files(file)

    say(page, markup)

    reply = page.locator(".bubble:not(.own)")
    expect(reply).to_contain_text(markup)
    with page.expect_download() as download:
        reply.get_by_role("link", name="a.html").click()
    assert download.value.path().read_text() == markup
    expect(page.locator("main img, aside img, b")).to_have_count(0)


def test_a_skill_takes_its_metadata_and_gives_its_file(page, desk):
    page.goto(f"{desk}/#skill/scan")
    page.get_by_label("input", exact=True).fill("x")
    button(page, "Send").click()
    priority = page.get_by_label("priority", exact=True)
    expect(priority).to_have_attribute("aria-invalid", "true")

    priority.select_option("high")
    button(page, "Send").click()

    expect(page.locator(".timeline")).to_contain_text('"pages": 1')
    expect(page.get_by_role("link", name="sample.pdf")).to_be_visible()


def test_it_has_a_light_and_a_dark_theme(page, desk):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    page.emulate_media(color_scheme="dark")
    page.goto(desk)
    dark = background()
    button(page, "Light theme").click()
    page.reload()

    assert (dark, background()) == ("rgb(17, 19, 24)", "rgb(255, 255, 255)")


def test_the_code_to_copy_runs(page, desk, tmp_path):
    page.goto(f"{desk}/#skill/scan")
    page.get_by_label("input", exact=True).fill("A receipt")
    page.get_by_label("priority", exact=True).select_option("high")
    page.get_by_role("tab", name="Code").click()
    code = {}
    marks = {"Python": "import", "TypeScript": "const", "Rust": "fn", "CLI": "call", "curl": "curl"}
    for language, mark in marks.items():
        page.get_by_role("tab", name=language).click()
        expect(page.locator("aside pre")).to_contain_text(f"{mark} ")
        code[language] = page.locator("aside pre").inner_text()

    python = generate("python", tmp_path / "python", [desk])
    typescript = generate("typescript", tmp_path / "typescript", [desk]).parent
    (typescript / "node_modules").mkdir()
    (typescript / "node_modules/help-desk-a2a").symlink_to(typescript / "stubs")
    for name in ("a2a-bindings", "@types"):
        (typescript / "node_modules" / name).symlink_to(ROOT / "node_modules" / name)
    tsc(typescript / "stubs")
    (typescript / "main.mjs").write_text(code["TypeScript"])
    library = build_library(generate("rust", tmp_path / "rust", [desk]))
    (tmp_path / "main.rs").write_text(code["Rust"])
    rustc(tmp_path / "main.rs", f"--extern=help_desk_a2a={library}", crate_name="program")

    outputs = [
        run(sys.executable, "-c", code["Python"], cwd=python, **KEY).stdout,
        run("node", "main.mjs", cwd=typescript, **KEY).stdout,
        run(tmp_path / "program", cwd=tmp_path, **KEY).stdout,
        *(shell(code[it], tmp_path, PATH=WITH_TOOLS, **KEY) for it in ("CLI", "curl")),
    ]
    assert all("Filed." in output for output in outputs), outputs


def test_dev_follows_the_contract_and_the_code(page, tmp_path):
    project, port = tmp_path / "greeter", free_port()
    assert run_cli("new", project, "--lang", "python").returncode == 0
    contract, handlers = project / "agent.a2a.yaml", project / "agent/handlers.py"
    original, code = contract.read_text(), handlers.read_text()
    env = {"PATH": WITH_TOOLS, "PYTHONPATH": project / "generated"}
    dev = Server([CLI, "dev", "--port", str(port)], env, project).start()
    try:
        page.goto(f"http://127.0.0.1:{port}/#skill/greet")
        expect(page.locator("#target")).to_have_text(dev.url)
        page.get_by_label("names item", exact=True).fill("Ada")

        contract.write_text(original.replace("input:", "inptu:", 1))
        expect(page.get_by_role("alert").first).to_contain_text(re.compile(r"agent.a2a.yaml:\d+"))
        assert call(dev.url, "--text", "still here").returncode == 0

        contract.write_text(original.replace("properties:\n", "properties:\n        age: {}\n", 1))
        expect(page.get_by_label("age", exact=True)).to_be_visible()
        expect(page.get_by_label("names item", exact=True)).to_have_value("Ada")
        assert run_cli("generate", "--check", cwd=project).returncode == 0

        handlers.write_text(code + "raise ValueError('a typo')\n")
        expect(page.locator("#problem")).to_contain_text("ValueError: a typo")
        handlers.write_text(code)
        expect(page.locator("#target")).to_have_text(dev.url)
        expect(page.locator("#problem")).to_be_hidden()
    finally:
        dev.terminate()
        assert dev.wait() == 0, dev.log
    assert call(dev.url, "--text", "gone").returncode == 4


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Host": "page.example"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_no_other_page_may_drive_it(scripted_page, headers):
    request = {"parts": [{"text": "hi"}]}

    assert httpx.post(f"{scripted_page}/_ui/send", json=request).status_code == 200
    assert httpx.post(f"{scripted_page}/_ui/send", json=request, headers=headers).status_code == 403
    assert "frame-ancestors 'none'" in httpx.get(scripted_page).headers["content-security-policy"]


def test_the_page_never_gets_the_credential(desk):
    with Server([CLI, "ui", desk], {"A2A_CREDENTIAL": "s3cret"}) as server:
        request = {"skill": "status", "input": "x"}
        texts = [
            httpx.post(f"{server.url}/_ui/{name}", json=request).text
            for name in ("state", "code", "send")
        ]

    assert "TASK_STATE_COMPLETED" in texts[-1]
    assert "s3cret" not in "".join(texts)
