"""Opening a page in the `browser` fixture, and reading it."""


def visit(browser, version, width=1200, unfolded=True, page="report.html"):
    metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get_log("performance")
    browser.get((version / page).as_uri())
    if unfolded:
        select(browser, "main details", "each.open = true")


def select(browser, selector, expression="each.textContent"):
    script = f"return [...document.querySelectorAll(arguments[0])].map(each => {expression})"
    return browser.execute_script(script, selector)
