"""Drive the web page in headless Chromium, as a visitor would."""

from contextlib import ExitStack
from urllib.parse import urlsplit

from playwright.sync_api import expect

from mini_agent.extras.web import web_app

expect.set_options(timeout=30_000)


class Site(ExitStack):
    """Pages on loopback. Any request to another host is stopped, and fails the test."""

    def __init__(self, browser):
        super().__init__()
        self.browser, self.asked = browser, []

    def serve(self, new_agent, **options):
        app = web_app(new_agent)
        self.url = app.launch(prevent_thread_lock=True, quiet=True, **options)[1]
        self.callback(app.close, verbose=False)
        return self

    def tab(self, **look):
        # Whatever is not for loopback goes to a proxy that is not there.
        nowhere = {"server": "http://127.0.0.1:1", "bypass": "127.0.0.1,localhost"}
        context = self.browser.new_context(proxy=nowhere, **look)
        context.on("request", lambda request: self.asked.append(request.url))
        self.callback(context.close)
        return context.new_page()

    def visit(self, **look):
        (page := self.tab(**look)).goto(self.url)
        return Visitor(page)

    def __exit__(self, *error):
        super().__exit__(*error)
        assert {urlsplit(url).hostname for url in self.asked} <= {"127.0.0.1", "localhost", None}


class Visitor:
    def __init__(self, page):
        self.page, self.rows = page, page.locator("#talk .editable")
        self.sees("system")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True).last

    def press(self, name):
        self.button(name).click()

    def say(self, prompt, button="Run"):
        self.page.get_by_label("Prompt").fill(prompt)
        self.press(button)

    def sees(self, text, where="#talk", **patience):
        expect(self.page.locator(where)).to_contain_text(text, **patience)

    def waits_for_rows(self, count):
        expect(self.rows).to_have_count(count)
        expect(self.button("Run")).to_be_enabled()

    def edit(self, row, old, new):
        self.rows.nth(row).get_by_role("button").click()
        expect(editor := self.page.get_by_label("Edit a message")).to_have_value(old)
        editor.fill(new)
        self.press("Run from here")

    def question(self, pattern):
        expect(self.page.get_by_label("Allow this?")).to_have_value(pattern)
