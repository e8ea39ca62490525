"""The Prometheus and Grafana files in config/, on a real Prometheus."""

import contextlib
import json
import math
import re
import shutil
import subprocess
import time
import urllib.parse
import urllib.request

import pytest
from support import oracle
from support.daemon import ROOT, free_ports, wait_until
from support.programs import program, repeating, running

pytestmark = pytest.mark.release_only

ALERTS = ROOT / "config" / "prometheus-alerts.yml"

# For each alert, the series that it watches when all is well and when it should fire.
SIGNS = {
    "GlyphdDown": {'up{job="glyphd"}': ("1+0x30", "0+0x30")},
    "GlyphdNotReady": {"glyphd_ready": ("1+0x30", "0+0x30")},
    "GlyphdLaunchHung": {"glyphd_device_hung": ("0+0x30", "1+0x30")},
    "GlyphdDeviceFault": {'glyphd_device_faults_total{kind="mismatch"}': ("3+0x30", "0+1x30")},
    "GlyphdDeviceSetAside": {"glyphd_device_set_aside": ("0+0x30", "1+0x30")},
    "GlyphdDeviceMissing": {"glyphd_device_missing": ("0+0x30", "1+0x30")},
    "GlyphdDeviceChanged": {
        'glyphd_info{device="GPU"}': ("1+0x30", "1+0x5"),
        'glyphd_info{device="processor"}': ("_x30", "_x6 1+0x24"),
    },
    "GlyphdOverloaded": {'glyphd_errors_total{kind="BUSY"}': ("3+0x30", "0+1x30")},
    "GlyphdRefusesConnections": {"glyphd_connections_refused_total": ("3+0x30", "0+1x30")},
    "GlyphdStorageErrors": {'glyphd_errors_total{kind="STORAGE"}': ("3+0x30", "0+1x30")},
    "GlyphdLibraryDamaged": {"glyphd_damaged_libraries": ("0+0x30", "1+0x30")},
    "GlyphdSlow": {
        'glyphd_command_seconds_bucket{le="0.524288"}': ("0+100x30", "0+90x30"),
        'glyphd_command_seconds_bucket{le="2.097152"}': ("0+100x30", "0+100x30"),
        'glyphd_command_seconds_bucket{le="+Inf"}': ("0+100x30", "0+100x30"),
    },
}


def test_each_alert_fires_for_its_own_trouble_only(tmp_path):
    assert set(re.findall(r"alert: (\w+)", ALERTS.read_text())) == set(SIGNS)
    cases = []
    for trouble in [None, *SIGNS]:
        series = [
            {"series": name, "values": values[alert == trouble]}
            for alert, signs in SIGNS.items()
            for name, values in signs.items()
        ]
        firing = [{"labels": f'{{alertname="{trouble}"}}', "value": 1}] if trouble else []
        check = {"expr": 'sum by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "25m", "exp_samples": firing}
        cases.append({"interval": "1m", "input_series": series, "promql_expr_test": [check]})
    (tmp_path / "cases.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": cases}))
    command = [program("promtool", "prometheus"), "test", "rules", tmp_path / "cases.yml"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_panel_and_alert_finds_data_on_a_daemon_under_load(start_daemon, tmp_path):
    daemon = start_daemon("--backend", "opencl", env={"GLYPHD_PASSWORD": "sesame"})
    (tmp_path / "password").write_text("sesame\n")
    settings = (ROOT / "config" / "prometheus.yml").read_text().replace("15s", "250ms")
    settings = re.sub(r"# (authorization:|  credentials_file:)", r"\1", settings.replace("7879", str(daemon.http_port)))
    (tmp_path / "prometheus.yml").write_text(settings.replace("/etc/prometheus/glyphd-password", "password"))
    shutil.copy(ALERTS, tmp_path)
    (port,) = free_ports(1)
    command = [program("prometheus", "prometheus"), f"--config.file={tmp_path}/prometheus.yml"]
    command += [f"--storage.tsdb.path={tmp_path}/series", f"--web.listen-address=127.0.0.1:{port}"]

    def values(query):
        address = f"http://127.0.0.1:{port}/api/v1/query?{urllib.parse.urlencode({'query': query})}"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address, timeout=30) as reply:
            return [float(series["value"][1]) for series in json.load(reply)["data"]["result"]]

    def has_seen_load():
        time.sleep(0.1)
        with contextlib.suppress(OSError):
            return values("rate(glyphd_requests_total[1m]) > 0 and rate(glyphd_command_seconds_count[1m]) > 0")

    client, requests = daemon.client(password="sesame"), oracle.records(300, seed=1).tobytes()

    def ask():
        client.execute_command("SCORE", "book", requests)
        time.sleep(0.01)

    with running(command, tmp_path / "prometheus.log"):
        client.execute_command("CREATE", "book", "MODEL", oracle.MODEL)
        client.execute_command("ADD", "book", oracle.records(1024).tobytes())
        with repeating(ask):
            wait_until(has_seen_load, "Prometheus has seen the load")
        panels = json.loads((ROOT / "config" / "grafana-dashboard.json").read_text())["panels"]
        assert panels and all(panel["targets"] for panel in panels)
        for target in (target for panel in panels for target in panel["targets"]):
            query = re.sub(r"\$__(rate_interval|range)", "5m", target["expr"]).replace("$instance", ".+")
            found = values(query)
            assert found and all(map(math.isfinite, found)), query
        for series in (series for signs in SIGNS.values() for series in signs):
            assert values(re.sub('device=".*"', 'device!=""', series)), series
