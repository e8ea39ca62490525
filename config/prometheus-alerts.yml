groups:
  - name: glyphd
    rules:
      - alert: GlyphdDown
        expr: up{job="glyphd"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses Prometheus's password."

      - alert: GlyphdNotReady
        expr: glyphd_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs but is not ready; its /readyz says why."

      - alert: GlyphdLaunchHung
        expr: glyphd_device_hung == 1
        labels: {severity: critical}
        annotations:
          summary: "A launch on {{ $labels.instance }} is overdue. OpenCL cannot cancel it: restart the daemon."

      - alert: GlyphdDeviceFault
        expr: increase(glyphd_device_faults_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The device of {{ $labels.instance }} had a fault ({{ $labels.kind }}); see the daemon's log."

      - alert: GlyphdDeviceSetAside
        expr: glyphd_device_set_aside == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The device of {{ $labels.instance }} keeps failing its self-test; the slower host is scoring."

      - alert: GlyphdDeviceMissing
        expr: glyphd_device_missing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has fallen back to the host: see `glyphd devices`, or set backend to host."

      # A daemon that has lost its GPU starts on the processor's OpenCL driver instead.
      - alert: GlyphdDeviceChanged
        expr: count by (instance) (count by (instance, device) (last_over_time(glyphd_info{device!=""}[1d]))) > 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has come back on another device than before; `glyphctl status` names it."

      - alert: GlyphdOverloaded
        expr: rate(glyphd_errors_total{kind="BUSY"}[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} answers BUSY: add a replica, or send less."

      - alert: GlyphdSlow
        expr: histogram_quantile(0.99, rate(glyphd_command_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One question in a hundred takes {{ $labels.instance }} more than a second."

      - alert: GlyphdRefusesConnections
        expr: rate(glyphd_connections_refused_total[5m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} turns clients away: raise max_connections, or find the client that leaks them."

      - alert: GlyphdStorageErrors
        expr: increase(glyphd_errors_total{kind="STORAGE"}[15m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} answers STORAGE: its disk is full or a library is damaged."

      - alert: GlyphdLibraryDamaged
        expr: glyphd_damaged_libraries > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has a library that it cannot use; `glyphctl status` names it."
