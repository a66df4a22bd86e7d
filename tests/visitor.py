"""Using the app in a browser, for the tests and the benchmarks."""

from urllib.parse import parse_qs, urlsplit


class Visitor:
    """One person's browser. It remembers every console error, and every request to another host."""

    # In milliseconds. Any job may wait for a new machine's compiling, on cores that other tests keep busy.
    patience = 300_000
    pause = 300  # for Plotly to be ready for the mouse

    def __init__(self, browser, url, **options):
        self.url, self.faults = url, []
        options = {
            "viewport": {"width": 1366, "height": 768},
            "permissions": ["clipboard-read", "clipboard-write"],
        } | options
        self.page = page = browser.new_context(**options).new_page()
        page.set_default_timeout(60_000)
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on(
            "request",
            lambda r: r.url.startswith((url, "blob:", "data:", "file:")) or self.faults.append(r.url),
        )
        self.headline = page.locator("#panel-map .headline")

    def open(self, address):
        self.page.goto(self.url + address)
        return self.settle()

    def settle(self):
        """Wait until the address is drawn, with no job left, and the figures are painted."""
        self.page.wait_for_function("() => document.body.dataset.state === 'ready'", timeout=self.patience)
        self.page.wait_for_function(
            """() => [...document.querySelectorAll('.panel.ready .plot')]
                .every((plot) => plot.querySelector('.js-plotly-plot')?._fullData?.length)"""
        )
        # Dash and Plotly take a frame each, however long a busy machine's frames are.
        self.page.evaluate("async () => { for (let i = 3; i--; ) await new Promise(requestAnimationFrame); }")
        self.page.wait_for_timeout(self.pause)
        assert not self.page.locator(".no-webgl").count()
        return self

    def setting(self, key):
        link = urlsplit(self.page.url)
        return parse_qs(link.query or link.fragment).get(key, [None])[0]

    def changes(self, gesture):
        before = self.page.url
        gesture()
        self.page.wait_for_function("(before) => location.href !== before", arg=before)
        self.settle()

    def type(self, key, value):
        field = self.page.locator(f'[id="input-{key}"]')
        field.fill(str(value))
        self.changes(lambda: field.press("Enter"))

    def choose(self, key, label, exact=True):
        self.page.locator(f'[data-key="{key}"] .dash-dropdown').click()
        self.changes(self.page.get_by_role("option", name=label, exact=exact).first.click)

    def press(self, name):
        self.changes(self.page.get_by_role("button", name=name, exact=True).first.click)

    def tab(self, name):
        link = self.page.get_by_role("link", name=name, exact=True)
        if not link.is_visible():
            self.page.locator("#tune summary").click()
        self.changes(link.click)

    def go(self, address):
        """Change the address within the page, as its own controls do."""
        self.page.evaluate("(url) => { history.pushState(null, '', url); deck.draw(); }", address)

    def upload(self, name, contents):
        self.changes(
            lambda: self.page.set_input_files("#file", {"name": name, "mimeType": "", "buffer": contents})
        )

    def plot(self, panel, script, argument=None):
        return self.page.locator(f"#panel-{panel} .js-plotly-plot").evaluate(script, argument)

    def pixel(self, panel, x, y):
        """Where a point of a figure's data is on the screen."""
        self.page.locator(f"#panel-{panel} .plot").scroll_into_view_if_needed()
        return self.plot(
            panel,
            """(plot, [x, y]) => {
                const { xaxis, yaxis } = plot._fullLayout, box = plot.getBoundingClientRect();
                return [box.left + xaxis._offset + xaxis.d2p(x), box.top + yaxis._offset + yaxis.d2p(y)];
            }""",
            [float(x), float(y)],
        )

    def click(self, panel, x, y):
        self.page.mouse.move(*self.pixel(panel, x, y), steps=3)
        self.page.wait_for_timeout(200)  # Plotly clicks what it last saw hovered
        self.changes(lambda: (self.page.mouse.down(), self.page.mouse.up()))

    def drag(self, panel, *points):
        first, *rest = (self.pixel(panel, *point) for point in points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in rest:
            self.page.mouse.move(*point, steps=6)
        self.page.mouse.up()
        self.settle()

    def selected(self, panel="map"):
        return self.plot(
            panel, "(plot) => plot.data.reduce((sum, trace) => sum + (trace.selectedpoints?.length ?? 0), 0)"
        )

    def download(self, label):
        self.page.locator("summary", has_text="Export").click()
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=label).click()
        return download.value.path()
