"""The dashboard in headless Chromium. GLYPHD_SCREENSHOTS names a folder to keep pictures in."""

import os
import re
import time

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from support import oracle
from support.daemon import wait_until
from support.programs import program, repeating

pytestmark = pytest.mark.release_only

MARKUP = "<img src=x onerror=alert(1)></figcaption>&amp;"


@pytest.fixture(scope="module")
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium", "chromium")
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "disable-background-networking"):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver", "chromium-driver"))) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def open(self, daemon, credentials=""):
        self.resize(1280)
        self.driver.get_log("browser")
        self.driver.get(f"http://{credentials}127.0.0.1:{daemon.http_port}/")
        wait_until(lambda: self.texts("#about") != [""], "the page has the daemon's state", 60)

    def resize(self, width):
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector)

    def wait_for(self, selector, *texts):
        wait_until(lambda: self.texts(selector) == list(texts), f"{selector} says {texts}", 60)

    def plotted(self, chart):
        script = "return Chart.getChart(arguments[0]).data.datasets.flatMap((set) => set.data).filter((p) => p.y)"
        return self.run(script, f"{chart}-chart")

    def keep(self, name):
        if folder := os.environ.get("GLYPHD_SCREENSHOTS"):
            self.driver.save_screenshot(f"{folder}/{name}.png")


@pytest.fixture
def page(chromium):
    yield Page(chromium)
    chromium.get("about:blank")


def test_it_shows_an_idle_daemon_then_its_load_and_keeps_the_history(start_daemon, page):
    daemon = start_daemon("--backend", "opencl")
    page.open(daemon)
    assert page.driver.find_element(By.ID, "no-libraries").is_displayed()
    assert page.texts(".tiles b") == ["0", "–", "–", "0", "–", "0"]
    assert len(page.texts(".plot[data-empty]")) == 6
    page.keep("idle")

    client = daemon.client(protocol=3)
    client.execute_command("CREATE", "book", "MODEL", oracle.MODEL)
    client.execute_command("ADD", "book", oracle.records(1024).tobytes())
    requests = oracle.records(500, seed=1).tobytes()
    with repeating(lambda: client.execute_command("SCORE", "book", requests)) as counts:
        wait_until(lambda: len(page.plotted("latency")) >= 6, "two seconds of load are plotted")
    page.wait_for("#rate small", f"{500 * counts[0]:,} in all")
    page.keep("load")
    assert page.plotted("time") and max(page.plotted("sizes"), key=lambda bar: bar["y"])["x"] == "1Ki"
    assert page.texts("#saved b") != ["0"]
    assert client.info()["device"] in page.texts("#device")[0]
    assert client.execute_command("DESCRIBE", "book")[b"kernel"].decode() in page.texts(".detail")[0]
    assert page.texts("figure") == []
    page.driver.find_element(By.TAG_NAME, "summary").click()
    wait_until(lambda: len(page.texts("figure")) == 24, "the opened library shows its glyphs", 30)
    assert not any(word in page.texts("body")[0] for word in ("NaN", "undefined", "null"))

    before = page.plotted("throughput")
    page.driver.refresh()
    wait_until(lambda: page.plotted("throughput"), "the page is back", 30)
    assert before and all(point in page.plotted("throughput") for point in before)

    page.driver.find_element(By.CSS_SELECTOR, "[data-seconds='600']").click()
    span = "const { min, max } = Chart.getChart('queue-chart').scales.x; return Math.round(max - min)"
    wait_until(lambda: page.run(span) == 600, "ten minutes are shown", 30)
    fetched = page.run("return performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert fetched and all(address.startswith(f"http://127.0.0.1:{daemon.http_port}/") for address in fetched)
    assert [entry for entry in page.driver.get_log("browser") if entry["level"] == "SEVERE"] == []


def test_one_screen_says_whose_job_has_slowed_another_client(start_daemon, page):
    daemon = start_daemon(
        "--backend", "reference", "--max-launch", "200ms"
    )  # So that even a fast machine holds the viewer up
    viewer, job = daemon.client(client_name="viewer"), daemon.client(client_name="<b>reindex</b>")
    for name, size in (("book", 16), ("warehouse", 1000)):
        job.execute_command("CREATE", name, "MODEL", oracle.MODEL)
        job.execute_command("ADD", name, oracle.records(size).tobytes())
    few, many = oracle.records(300, seed=1).tobytes(), oracle.records(4000, seed=2).tobytes()

    def view():
        viewer.execute_command("SCORE", "book", few)
        time.sleep(0.02)

    def blames_the_job():
        return re.search("on book from viewer .*\nLibrary warehouse .* is <b>reindex</b> ", page.texts("#notice")[0])

    page.open(daemon)
    with repeating(view):
        page.wait_for("#clients .who b", "viewer")
        with repeating(lambda: job.execute_command("TOP", "warehouse", 64, many)):
            wait_until(
                lambda: blames_the_job() and "TOP warehouse records=4000" in page.texts("#slow td"),
                "the page gives the cause",
                60,
            )
            page.resize(340)
            scrolls = "return [...document.querySelectorAll('.now > *')].some((e) => e.scrollWidth > e.clientWidth)"
            wait_until(lambda: not page.run(scrolls), "the tables fit a phone", 30)
            page.keep("phone")
            page.resize(1280)
            page.keep("slow")
            assert page.texts("#readiness") == ["slow"]
            assert page.texts("#clients .who b") == ["<b>reindex</b>", "viewer"]
            assert page.texts("#clients .name") == page.texts(".library h3") == ["warehouse", "book"]
            assert page.run("return document.getElementById('busy-chart').getBoundingClientRect().bottom") < 900
            status = daemon.ctl("status").stdout
    assert re.search(r"^slow .* Library warehouse .* is <b>reindex</b> .*^warehouse .*^book ", status, re.M | re.S)


def test_one_spike_does_not_flatten_a_chart_but_a_lasting_rise_is_shown(start_daemon, page):
    page.open(start_daemon("--backend", "host"))
    script = """
        const [queued, done] = arguments;
        Promise.all([import("./dashboard/charts.js"), fetch("dashboard/state").then((reply) => reply.json())])
          .then(([{ drawCharts }, state]) => {
            const steps = queued.map((queued, at) => ({ ...state.recent, seconds: 1, end: at, queued }));
            drawCharts({ ...state, recent: steps.at(-1) }, steps, 60);
            const chart = Chart.getChart("queue-chart");
            done([chart.scales.y.max, chart.canvas.parentNode.dataset.peak]);
          });"""
    assert page.driver.execute_async_script(script, [100] * 30 + [1e6] + [100] * 20) == [150, "▲ peak 1M"]
    assert page.driver.execute_async_script(script, [100] * 30 + [1e6] * 10) == [1e6, ""]


def test_glyphs_are_drawn_labels_stay_text_and_a_narrow_window_holds_it_all(start_daemon, page):
    daemon = start_daemon("--backend", "host", env={"GLYPHD_PASSWORD": "sesame"})
    client, name, entries = daemon.client(password="sesame"), "w" * 64, oracle.records(3)
    client.execute_command("CREATE", name, "ENCODER", "<b>bold</b>")
    client.execute_command("ADD", name, entries.tobytes(), "LABELS", MARKUP, "ſt", "")
    page.open(daemon, credentials="anyone:sesame@")
    page.driver.find_element(By.TAG_NAME, "summary").click()
    page.wait_for("figcaption", MARKUP, "ſt", "#2")
    assert "<b>bold</b>" in page.texts(".detail")[0]
    assert page.texts("#libraries img, #libraries b") == []
    pixels = page.run(
        "return [...document.querySelector('figure canvas').getContext('2d').getImageData(0, 0, 8, 8).data]"
    )
    assert pixels[3::4] == [17 * level for pair in entries["cells"][0].tolist() for level in divmod(pair, 16)]

    page.resize(340)
    overflow = "return document.documentElement.scrollWidth - document.documentElement.clientWidth"
    wait_until(lambda: page.run(overflow) == 0, "nothing sticks out", 30)
    page.keep("narrow")

    for number in range(15):
        client.execute_command("CREATE", f"font-{number}")
    page.wait_for("#library-count", "12 of 16")
    page.driver.find_element(By.ID, "filter").send_keys("WW")
    page.wait_for(".library h3", name)


def test_it_says_when_the_daemon_is_unreachable_and_follows_a_restart(start_daemon, page):
    daemon = start_daemon("--backend", "host")
    daemon.client().execute_command("CREATE", "book")
    daemon.client().execute_command("SCORE", "book", oracle.records(7).tobytes())
    page.open(daemon)
    wait_until(lambda: page.plotted("throughput"), "the requests are plotted", 30)
    daemon.kill()
    page.wait_for("#readiness", "unreachable")
    assert "unreachable" in page.driver.find_element(By.ID, "notice").text
    page.keep("unreachable")

    daemon.start()
    page.wait_for("#readiness", "ready")
    assert not page.driver.find_element(By.ID, "notice").is_displayed()
    assert (page.texts("#rate small"), page.plotted("throughput")) == (["0 in all"], [])


def test_a_damaged_library_shows_on_the_page_in_the_metrics_and_in_the_status(start_daemon, page):
    daemon = start_daemon("--backend", "host")
    for name in ("good", "torn"):
        daemon.client().execute_command("CREATE", name)
    daemon.process.terminate()
    daemon.process.wait()
    for file in daemon.data_dir.rglob("torn.*"):
        file.write_bytes(b"not a library" * 1000)
    daemon.start()
    page.open(daemon)
    page.wait_for(".library .size", "cannot be used", "0 entries")
    assert "torn" in page.texts(".damaged .detail")[0]
    assert daemon.metric("glyphd_damaged_libraries") == 1
    assert "UNUSABLE" in daemon.ctl("status").stdout
